// Lines that never meet pass through a long pipeline one at a time. Lines that
// read each other's old values keep the source's order.
// RUN: %compare %s --exact --seeds=2 --with='--fp=strict --distribute=0,1 --tile=2x6' \
// RUN:   --with='--fp=strict --distribute=1,0 --tile=5x1 --target=wse2'
// RUN: stencil-translate %s --distribute=0,1 --tile=2x6 --emit=csl-stencil -- | FileCheck %s
#include <stdio.h>

enum { NX = 61, NY = 17 };
static float a[NX][NY], b[NX][NY];

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      a[i][j] = b[i][j] = (5 * i * i + 3 * j + i * j * j) % 29 / 14.0f;
#pragma stencil
  for (int t = 0; t < 2; t++) {
    // CHECK-COUNT-6: "shift" [-1, 0] from {{.*}} memref<2x1xf32
    for (int i = 2; i < NX; i++)
      for (int j = 1; j < NY - 2; j++)
        a[i][j] = (a[i][j] + a[i - 2][j]) / (2 + a[i - 1][j]);
    // CHECK-COUNT-6: "shift" [1, 0] from {{.*}} memref<1x1xf32
    for (int i = NX - 2; i >= 0; i--)
      for (int j = 0; j < NY; j++)
        a[i][j] = 1 / (1 + a[i + 1][j]) + a[i][j] / 4;
    // CHECK: "shift" [-1, 0] from {{.*}} memref<1x6xf32
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY; j++)
        b[i][j] = b[i + 1][j - 1] / (1 + b[i - 1][j]);
  }
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g %.9g\n", a[i][j], b[i][j]);
}
