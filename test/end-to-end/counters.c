// A count that only the run shows to be wrong stops the launch.
// RUN: %compare %programs/meaning/counters.c --with= --with=-O0 --seeds=1
// RUN: stencil-translate %s -o %t
// RUN: clang -w %t/counters.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: %t/run span 2147483647 2147483644 | FileCheck %s --check-prefix=THREE
// RUN: not %t/run span -2000000000 2000000000 2>&1 | FileCheck %s --check-prefix=SPAN
// RUN: %t/run point 0 3 | FileCheck %s --check-prefix=THREE
// RUN: not %t/run point -2000000000 2000000000 2>&1 | FileCheck %s --check-prefix=POINT
// RUN: %t/run miss 5 0 | FileCheck %s --check-prefix=THREE
// RUN: not %t/run miss 5 1 2>&1 | FileCheck %s --check-prefix=MISS
// THREE: 3
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int u[4][5], low[4][5], high[4][5], column[4][5][8];

static void span(int from, int to) {
#pragma stencil
  // SPAN: counters.c:[[@LINE+1]]:3: the count of this loop is too large
  for (int t = from; t > to; t--)
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 5; j++)
        u[i][j] += 1;
}

static void point(int from, int to) {
  low[2][3] = from;
  high[2][3] = to;
#pragma stencil
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 5; j++)
      // POINT: counters.c:[[@LINE+1]]:7: the count of this loop is too large
      for (int s = high[i][j]; s > low[i][j]; s--)
        u[i][j] += 1;
}

static void miss(int top, int wraps) {
  column[2][3][top] = 3;
  low[2][3] = wraps;
#pragma stencil
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 5; j++)
      // MISS: counters.c:[[@LINE+1]]:7: the counter of this loop steps past its bound
      for (unsigned k = 7; k >= 0; k--) {
        u[i][j] += column[i][j][k];
        if (k == 0 && !low[i][j])
          break;
      }
}

int main(int argc, char **argv) {
  (!strcmp(argv[1], "span")    ? span
   : !strcmp(argv[1], "point") ? point
                               : miss)(atoi(argv[2]), atoi(argv[3]));
  printf("%d\n", u[2][3]);
}
