// Data for every shot and step streams through a window, backwards here.
// RUN: stencil-translate %s -o %t --fabric=2x2 2>&1 | FileCheck %s
// RUN: clang %t/shots.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: clang %s -o %t/native && %t/native > %t/expected
// RUN: %t/run | diff %t/expected -
// CHECK: 'observed' does not fit{{.*}} of its 1800 levels
#include <stdio.h>

enum { N = 4, SHOTS = 2, STEPS = 900, POINTS = 24 };
#define GRID for (int i = 0; i < N; i++) for (int j = 0; j < N; j++)
static float u[N][N], observed[SHOTS][STEPS][POINTS];
static int px[POINTS], py[POINTS];

int main(void) {
  for (int r = 0; r < POINTS; r++) {
    px[r] = r % N, py[r] = r / N % N;
    for (int n = 0; n < SHOTS * STEPS; n++)
      observed[n / STEPS][n % STEPS][r] = (n * n + r) % 23;
  }
#pragma stencil
  for (int s = 0; s < SHOTS; s++)
    for (int t = STEPS - 1; t >= 0; t--) {
      GRID u[i][j] = t % 7 - u[i][j];
      for (int r = 0; r < POINTS; r++)
        u[px[r]][py[r]] += observed[s][t][r];
    }
  GRID printf("%g\n", u[i][j]);
}
