// The levels of a profile share an all-reduce, so many PEs cost little.
// RUN: stencil-translate %s --report=text | FileCheck %s
// CHECK: cycles a step{{ +}}{{1?[0-9],[0-9]+$}}
float u[700][700][400], mean[400];

void remove_mean(int steps) {
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    for (int k = 0; k < 400; ++k) {
      float sum = 0;
      for (int i = 0; i < 700; ++i)
        for (int j = 0; j < 700; ++j)
          sum += u[i][j][k];
      mean[k] = sum / (700 * 700);
    }
    for (int i = 0; i < 700; ++i)
      for (int j = 0; j < 700; ++j)
        for (int k = 0; k < 400; ++k)
          u[i][j][k] -= mean[k];
  }
}
