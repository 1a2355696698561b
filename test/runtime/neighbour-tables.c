// One region, launched with four tables: clamped, wrapped, near and far.
// RUN: %compare %s --seeds 1 --with=--bind-at-launch
// RUN: stencil-translate %s -o %t --bind-at-launch --
// RUN: clang %t/neighbour-tables.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: rm -f %t/report && env STENCIL_REPORT=%t/report %t/run > /dev/null
// RUN: %python -c "import json, sys; print(*(json.loads(line)['cycles'] < 400 for line in open(sys.argv[1])))" %t/report | FileCheck %s

// Only the last needs a whole axis on each PE, and scalar loads along it.
// CHECK: True True True False
#include <stdio.h>

enum { ROWS = 40, COLS = 4 };

static void pull(float *to, const float *from, const int *up, int rows, int cols) {
#pragma stencil
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < cols; j++)
      to[i * cols + j] = from[i * cols + j] + 0.5f * from[up[i] * cols + j];
}

int main(void) {
  static float image[ROWS * COLS], result[ROWS * COLS];
  static int up[ROWS];
  for (int n = 0; n < ROWS * COLS; n++)
    image[n] = (11 * n * n + n) % 41 / 20.0f;
  for (int kind = 0; kind < 4; kind++) {
    for (int i = 0; i < ROWS; i++)
      up[i] = kind == 0   ? (i > 0 ? i - 1 : 0)
              : kind == 1 ? (i + 2) % ROWS
              : kind == 2 ? i ^ 1
                          : i * 7 % ROWS;
    pull(result, image, up, ROWS, COLS);
    for (int n = 0; n < ROWS * COLS; n++)
      printf("%.9g\n", result[n]);
  }
}
