// The traces of all shots stream as one history. The report counts the moves of
// its window, although they are in a loop within the step.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %compare %s --seeds=1 --with=--fabric=2x1
// RUN: stencil-translate %s -o out --fabric=2x1 --report=text > lines 2> remarks
// RUN: FileCheck %s --check-prefix=REMARK < remarks
// RUN: clang out/shots.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: STENCIL_REPORT=run ./a.out > /dev/null && cat lines run | FileCheck %s
// REMARK: 'observed' does not fit, {{.*}} of its 1200 levels
// CHECK: stops: [[STOPS:[0-9]+]], and the launch itself
// CHECK: "stops":[[STOPS]],
#include <stdio.h>

enum { N = 4, SHOTS = 2, STEPS = 600, RECEIVERS = 16 };
static float u[N][N], observed[SHOTS][STEPS][RECEIVERS];
static int at[RECEIVERS][2];

int main(void) {
  for (int r = 0; r < RECEIVERS; r++) {
    at[r][0] = r / N, at[r][1] = r % N;
    for (int n = 0; n < SHOTS * STEPS; n++)
      observed[n / STEPS][n % STEPS][r] = (n * 7 + r * r) % 13;
  }
#pragma stencil
  for (int shot = 0; shot < SHOTS; shot++)
    for (int t = 0; t < STEPS; t++) {
      for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
          u[i][j] *= 0.999f;
      for (int r = 0; r < RECEIVERS; r++)
        u[at[r][0]][at[r][1]] += observed[shot][t][r];
    }
  for (int n = 0; n < N * N; n++)
    printf("%.9g\n", u[n / N][n % N]);
}
