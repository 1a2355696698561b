// A store to a point or a line that the run chooses does not visit whole tiles.
// RUN: stencil-translate %s --tile=4x5 --emit=csl-stencil | FileCheck %s
// RUN: %compare --seeds=1 %s --with=--tile=4x5 --with="--tile=3x1 --target=wse2"
#include <stdio.h>

enum { NX = 11, NY = 9 };
static float u[NX][NY], v[NX][NY];

// CHECK-LABEL: func.func @run
// CHECK: scf.if
// CHECK-NOT: scf.for
// CHECK: memref.store
static void run(int x, int y) {
#pragma stencil
  for (int t = 0; t < 8; t++) {
    u[x + t][y] += t + 1;
    for (int j = 1; j < NY; j++)
      v[x + t][j] += u[x + t][j - 1];
    for (int i = 1; i < NX; i++)
      if (u[i][t] == 0)
        u[i][t] = 0.25f * i;
    for (int i = 1; i < NX; i++)
      for (int j = 0; j < NY - 1; j++)
        u[i][j] += 0.5f * v[i - 1][j + 1];
  }
}

int main(void) {
  run(0, 4);
  run(3, 5);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%g %g\n", u[i][j], v[i][j]);
}
