// Indices that the source bounds need no check, and stay near their points.
// RUN: %compare %s --seeds 1 --with=--distribute=0,1
// RUN: stencil-translate %s -o %t --print-after=stencil-place-checks -- 2>&1 | FileCheck %s --implicit-check-not=stencil.require
// CHECK: func @main
#include <math.h>
#include <stdio.h>

enum { N = 40, M = 5 };
static float q[N][M], wind[N][M], out[N][M];
static int hop[N][M];

int main(void) {
  for (int n = 0; n < N * M; n++) {
    q[n / M][n % M] = (7 * n * n + 3 * n) % 37 / 18.0f;
    wind[n / M][n % M] = (5 * n * n + n) % 23 / 3.1f - 3.3f;
    hop[n / M][n % M] = n * 7 % 11 - 5;
  }
  wind[9][1] = NAN;
#pragma stencil
  for (int i = 3; i < N - 3; i++)
    for (int j = 0; j < M; j++) {
      float from = i - fminf(fmaxf(wind[i][j], -1.5f), 2.5f);
      float w = q[i][j] > 1 ? 1 : q[i][j] < -1 ? -1 : q[i][j];
      out[i][j] = q[(int)from][j] + 2 * q[i + (int)floorf(2 * w)][j] +
                  3 * q[i + (hop[i][j] < -2 ? -2 : hop[i][j] > 2 ? 2 : hop[i][j])][j];
    }
  for (int n = 0; n < N * M; n++)
    printf("%.9g\n", out[n / M][n % M]);
}
