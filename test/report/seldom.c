// A sweep that runs once in a hundred steps is charged for one step in a hundred.
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 | FileCheck %s

float a[4][4][400], b[4][4][400];

#define EACH_POINT                                                             \
  for (int i = 0; i < 4; ++i)                                                  \
    for (int j = 0; j < 4; ++j)                                                \
      for (int k = 0; k < 400; ++k)

// CHECK-LABEL: Kernel counted
// CHECK: (arithmetic 404,
void counted(float w) {
#pragma stencil name(counted)
  for (int t = 0; t < 1000; ++t) {
    EACH_POINT a[i][j][k] *= w;
    if (t % 100 == 0)
      EACH_POINT b[i][j][k] *= a[i][j][k];
  }
}

// CHECK-LABEL: Kernel also_last
// CHECK: cycles a step{{ +}}4{{[0-9][0-9]$}}
// CHECK: (arithmetic 404,
void also_last(float w, int steps) {
#pragma stencil name(also_last)
  for (int t = 1; t <= steps; ++t) {
    EACH_POINT a[i][j][k] *= w;
    if (t % 100 == 0 || t == steps)
      EACH_POINT b[i][j][k] *= a[i][j][k];
  }
}

// The same if the first step's number is not known. The second stop is left out.
// CHECK-LABEL: Kernel open_ended
// CHECK: (arithmetic 404,
// CHECK: stops: 100, and the launch itself; not counting 1 statement behind a test
void save(int);
void open_ended(float w, int step, float time) {
#pragma stencil name(open_ended)
  while (time < 1) {
    EACH_POINT a[i][j][k] *= w;
    if (++step % 100 == 0) {
      EACH_POINT b[i][j][k] *= a[i][j][k];
#pragma stencil host reads(b)
      save(step);
    }
    time += w;
    if (time * w > 0.5f) {
#pragma stencil host reads(a)
      save(0);
    }
  }
}
