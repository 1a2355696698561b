// fmax and fmin from a NaN give a NaN just if they meet no number.
// RUN: stencil-translate %s -o %t --fabric=3x2
// RUN: clang %t/extremes-from-nan.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: %t/run | tr -d - | FileCheck %s
#include <math.h>
#include <stdio.h>

enum { N = 6, M = 6, K = 20 };
static float a[N][M][K];

static void extremes(float start) {
  float most = start, least = start, levels[K];
  for (int k = 0; k < K; k++)
    levels[k] = start;
#pragma stencil
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      for (int k = 0; k < K; k++) {
        most = fmaxf(most, a[i][j][k]);
        least = fminf(-a[i][j][k], least);
        levels[k] = fmaxf(levels[k], a[i][j][k]);
      }
  printf("%g %g %g %g\n", most, least, levels[0], levels[7]);
}

int main(void) {
  for (int n = 0; n < N * M * K; n++)
    a[n / K / M][n / K % M][n % K] = NAN;
  extremes(NAN); // CHECK: nan nan nan nan
  extremes(5);   // CHECK-NEXT: 5 5 5 5
  a[4][1][7] = -INFINITY;
  extremes(NAN); // CHECK-NEXT: inf inf nan inf
  a[0][5][7] = -2;
  extremes(NAN); // CHECK-NEXT: 2 2 nan 2
}
