// DEFINE: %{report} = stencil-translate %s -o %t --report=text --tile=1x1
// RUN: %{report} -- 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %{report} -- -DCOLOURS 2>&1 | FileCheck %s --check-prefix=COLOURS
// RUN: stencil-translate %programs/ordered/line_relaxation.c -o %t -- -DNX=64 -DNY=64 -DNZ=64 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LINES

// The sum makes each step fill the pipeline: twice 197 points, each on a PE.
// CHECK: lower bound 8,668
// CHECK-NEXT: chain of points 8,668
// COLOURS-NOT: {{warning|chain of points}}
// LINES: warning: a step is predicted {{.*}} since each point waits for new values from the points before it
// LINES: note: if the method allows it, update the points in two colours
float a[200][200];
float relax(void) {
  float sum = 0;
#pragma stencil
  for (int t = 0; t < 10; ++t)
#ifdef COLOURS
    for (int colour = 0; colour < 2; ++colour)
#endif
      for (int i = 1; i < 199; ++i)
        for (int j = 1; j < 199; ++j)
#ifdef COLOURS
          if ((i + j) % 2 == colour)
#endif
            sum += a[i][j] = 0.25f * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
  return sum;
}
