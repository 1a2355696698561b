// --fp=strict keeps the rounding of doubles and of fma, at each point too.
// RUN: rm -rf %t && stencil-translate %s -o %t --fp=strict --fabric=2x2 2>&1 | FileCheck %s
// RUN: clang %t/strict-numbers.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: clang %s -ffp-contract=off -o %t/native -lm
// RUN: %t/native > %t/expected && %t/run | diff %t/expected -
#include <math.h>
#include <stdio.h>

enum { N = 6, M = 9 };
static float a[N][M], b[N][M][5];

int main(int argc, char **argv) {
  double h = 0.3 * argc;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] = 1.1f + i + 0.37f * j;
#pragma stencil
  for (int i = 1; i < N; i++)
    for (int j = 0; j < M; j++) {
      float x = a[i][j], square = x * x;
      b[i][j][0] = fmaf(x, x, -square);
      // One operation on floats needs no double.
      b[i][j][1] = 0.75 * x;
      // CHECK: :[[@LINE+1]]:{{.*}} warning: double arithmetic at each point
      b[i][j][2] = (0.1 * x + 1e9 - 1e9) / h - sqrt(a[i - 1][j]);
      b[i][j][3] = x * 1e-200 * 1e200 > x ? h * x : fmin(x / 3.0, h * 5);
      b[i][j][4] = fma(x * h, h, -(x * h * h)) * 1e16 + (fma(x * 1e305, h, h) > 1);
    }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      printf("%a %a %a %a %a\n", b[i][j][0], b[i][j][1], b[i][j][2], b[i][j][3],
             b[i][j][4]);
}
