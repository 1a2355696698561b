// RUN: stencil-translate %s -o %t --report=text -- 2>&1 | FileCheck %s
// RUN: stencil-translate %s -o %t -- -DCOLOURS 2>&1 | FileCheck %s --allow-empty --check-prefix=COLOURS

// CHECK: warning: a step is predicted {{.*}} since each point waits for new values from the points before it
// CHECK: note: if the method allows it, update the points in two colours
// COLOURS-NOT: warning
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
