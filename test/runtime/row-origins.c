// A table is read only at the rows that the loops reach, which need not start
// at 0: a matrix may count from 1, or have a ghost row at -1.
// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: clang %t/row-origins.host.c $(pkg-config --cflags --libs stencil-runtime) -o %t/run
// RUN: %t/run | FileCheck %s
// CHECK: 1 2 3
#include <stdio.h>

[[stencil::kernel]] static void shift(float **to, float **from) {
  for (int i = 1; i <= 3; i++)
    for (int j = 0; j < 4; j++)
      to[i][j] = from[i - 2][j];
}

int main(void) {
  float a[3][4] = {{1}, {2}, {3}}, b[3][4];
  float *fromOne[] = {0, b[0], b[1], b[2]}, *ghosted[] = {a[0], a[1], a[2]};
  shift(fromOne, ghosted + 1);
  printf("%g %g %g\n", b[0][0], b[1][0], b[2][0]);
}
