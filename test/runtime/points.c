// The host deals out the points of a list, and refuses those that it cannot.
// RUN: rm -rf %t && stencil-translate %s -o %t --distribute=0,1 --tile=2x2 2>&1 | FileCheck %s --check-prefix=SLOW
// RUN: clang %t/points.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: clang %s -o %t/native -lm && %t/native spread > %t/expected
// RUN: %t/run spread | diff %t/expected -
// RUN: env STENCIL_CHECK=1 %t/run spread > /dev/null
// RUN: not %t/run crowded 2>&1 | FileCheck %s --check-prefix=CROWDED
// RUN: not %t/run outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: not %t/run late 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: cd %t && csl-sim exec -- cs_python %S/Inputs/points.py
#include <stdio.h>
#include <string.h>

enum { N = 8, STEPS = 600, POINTS = 16 };
#define GRID for (int i = 0; i < N; i++) for (int j = 0; j < N; j++)
static float u[N][N], trace[STEPS][POINTS], mean[POINTS];
static int px[POINTS], py[POINTS], path[4][POINTS];

static void record(int steps) {
#pragma stencil name(record)
  for (int t = 0; t < steps; t++) {
    GRID u[i][j] += 0.5f;
    // CROWDED: points.c:[[@LINE+1]]:{{[0-9]+}}: more than {{[0-9]+}} points of this list lie on the PE at (1, 2)
    for (int r = 0; r < POINTS; r++)
      // OUTSIDE: points.c:[[@LINE+1]]:{{.*}} 'u' is outside 0 to 7, at point 5 of the list
      trace[t][r] = u[px[r]][py[r]];
  }
}

// The host cannot tell whether this loop is reached, so the PEs make the check.
static void average(void) {
#pragma stencil name(average)
  while (u[0][0] < 3) {
    GRID u[i][j] += 1;
    for (int r = 0; r < POINTS; r++)
      for (int d = 0; d < 2; d++)
        // LATE: points.c:[[@LINE+1]]:{{.*}} 'u' is outside 0 to 7
        mean[r] += 0.25f * u[px[r] + d][py[r]];
  }
}

// A single source has no loop over the list.
static void inject(void) {
#pragma stencil name(inject)
  for (int t = 0; t < 2; t++) {
    GRID u[i][j] += 1;
    for (int di = 0; di < 2; di++)
      for (int dj = 0; dj < 2; dj++)
        u[px[3] + di][py[3] + dj] *= 2 + di + 2 * dj;
  }
}

static void follow(void) {
#pragma stencil name(follow)
  for (int t = 0; t < 4; t++) {
    GRID u[i][j] *= 0.5f;
    // SLOW: points.c:[[@LINE+1]]:{{.*}} warning: every PE goes through all of this list at each step, since its places change
    for (int r = 0; r < POINTS; r++)
      for (int d = 0; d < 2; d++)
        u[path[t][r] + d][py[r]] += r;
  }
}

int main(int argc, char **argv) {
  GRID u[i][j] = i * N + j;
  for (int r = 0; r < POINTS; r++) {
    px[r] = r % (N - 1), py[r] = r / 2;
    for (int t = 0; t < 4; t++)
      path[t][r] = (r + t) % (N - 1);
    if (!strcmp(argv[1], "crowded"))
      px[r] = 3, py[r] = 4;
  }
  if (!strcmp(argv[1], "outside"))
    py[5] = N;
  if (!strcmp(argv[1], "late"))
    px[POINTS - 1] = N - 1;
  record(3);
  average();
  inject();
  follow();
  for (int r = 0; r < POINTS; r++)
    printf("%g %g %g %g\n", trace[0][r], trace[2][r], mean[r], u[r / 2][r % N]);
}
