// The flux through a face is written for both of its cells, and computed once.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=2x2 --print-after=stencil-share-shifted-values 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 --exact %s --with="--distribute=0,1 --tile=2x2 --fp=strict" --with="--distribute=0,2 --tile=1x1 --fp=strict" --with="--distribute=1 --fp=strict"
// CHECK-COUNT-3: arith.divf
// CHECK: stencil.sweep
// CHECK-NOT: arith.divf
// CHECK: return
#include <stdio.h>

enum { N = 6, Z = 20 };
static float h[N][N][Z], next[N][N][Z];

static float flux(float left, float right) {
  return (right - left) * left * right / (left + right);
}

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)h)[n] = 1 + n * 7 % 11;
#pragma stencil
  for (int i = 1; i < N - 1; i++)
    for (int j = 2; j < N - 2; j++)
      for (int k = 2; k < Z - 1; k++)
        next[i][j][k] =
            flux(h[i][j][k], h[i + 1][j][k]) - flux(h[i - 1][j][k], h[i][j][k]) +
            flux(h[i][j][k], h[i][j + 1][k]) - flux(h[i][j - 1][k], h[i][j][k]) +
            flux(h[i][j][k - 1], h[i][j][k]) - flux(h[i][j][k - 2], h[i][j][k - 1]);
  for (int n = 0; n < N * N * Z; n++)
    printf("%.9g\n", ((float *)next)[n]);
}
