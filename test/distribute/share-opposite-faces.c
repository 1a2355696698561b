// Each cell spells the flux through a face from its own side: with the opposite
// sign, and with its terms and factors in another order.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=4x4 --print-after=stencil-share-shifted-values 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=4x4" --with="--distribute=0,2 --tile=1x1"
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=4x4 --fp=strict --print-after=stencil-share-shifted-values 2>&1 | FileCheck %s --check-prefix=STRICT
// CHECK-COUNT-3: math.exp
// CHECK-NOT: math.exp
// STRICT-COUNT-6: math.exp
#include <math.h>
#include <stdio.h>

enum { N = 8, Z = 12 };
static float h[N][N][Z], next[N][N][Z];

static float inflow(float own, float other) {
  float rise = other - own, mean = 2 * own * other / (own + other);
  return mean * expf(-rise * rise) * rise;
}

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)h)[n] = 1 + n * 7 % 11 * 0.1f;
#pragma stencil
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      for (int k = 1; k < Z - 1; k++) {
        float own = h[i][j][k];
        next[i][j][k] = 9 +
            inflow(own, h[i - 1][j][k]) + inflow(own, h[i + 1][j][k]) +
            inflow(own, h[i][j + 1][k]) + inflow(own, h[i][j - 1][k]) +
            inflow(own, h[i][j][k - 1]) + inflow(own, h[i][j][k + 1]);
      }
  for (int n = 0; n < N * N * Z; n++)
    printf("%g\n", ((float *)next)[n]);
}
