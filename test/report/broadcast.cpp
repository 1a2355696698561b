// A line that one PE broadcasts in every step is waited for in full only once,
// unless the step also waits for all PEs.
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 | FileCheck %s

float a[400][4][100], b[400][4][100];

#define EACH_POINT                                                             \
  for (int i = 1; i < 399; ++i)                                                \
    for (int j = 0; j < 4; ++j)                                                \
      for (int k = 0; k < 100; ++k)

// CHECK-LABEL: Kernel ahead
// CHECK: cycles a step{{ +}}1,{{[0-9]+$}}
// CHECK: cycles a launch{{ +}}4{{[0-9],[0-9]+}} and the steps
[[stencil::kernel]] void ahead(int steps) {
  for (int t = 0; t < steps; ++t) {
    EACH_POINT b[i][j][k] = a[i - 1][j][k] + a[i + 1][j][k] - a[0][j][k];
    EACH_POINT a[i][j][k] = b[i][j][k];
  }
}

// CHECK-LABEL: Kernel waiting
// CHECK: cycles a step{{ +}}{{[45][0-9],[0-9]+$}}
[[stencil::kernel]] void waiting(int steps) {
  for (int t = 0; t < steps; ++t) {
    float sum = 0;
    EACH_POINT sum += a[i][j][k] * a[0][j][k];
    EACH_POINT a[i][j][k] /= sum;
  }
}
