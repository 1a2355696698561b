// A column loop whose bounds are data is a vector, and the bounds are checked.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: FileCheck %s < %t/main/pe.csl
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1" --with="--distribute=0,1 --tile=2x3"
// RUN: clang %t/sea-floor.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: not %t/run deeper 2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: a subscript of 't' is outside 0 to 39
// CHECK-NOT: for (@range
// CHECK: @fmuls
// CHECK-NOT: for (@range
#include <stdio.h>

enum { N = 5, Z = 40 };
static float t[N][N][Z], next[N][N][Z];
static int top[N][N], bottom[N][N];

int main(int argc, char **argv) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)t)[n] = 1 + n * 7 % 11;
  for (int n = 0; n < N * N; n++) {
    ((int *)top)[n] = 1 + n % 3;
    ((int *)bottom)[n] = Z - 2 + argc - n % 7 * 8;
  }
#pragma stencil
  for (int i = 1; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = top[i][j]; k < bottom[i][j]; k++)
        next[i][j][k] = (t[i][j][k - 1] + t[i][j][k + 1]) *
                        (t[i - 1][j][k] - t[i][j][k]);
  for (int n = 0; n < N * N * Z; n++)
    printf("%g\n", ((float *)next)[n]);
}
