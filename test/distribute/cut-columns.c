// Fields that leave no room for a halo, or for neighbours' whole columns. The
// number of points is prime, so the last strip overlaps the one before it.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=2x1 -- -DZ=2007
// RUN: FileCheck %s < %t/step/pe.csl
// RUN: %compare --seeds=1 %s --cflags=-DZ=2007 --with="--distribute=0,1 --tile=2x1"
// RUN: %compare --seeds=1 %s --cflags=-DZ=4011 --with="--distribute=0,1 --tile=1x1"
// CHECK: comms.{{[a-z]+}}.shift(32, {{[0-9]+}}, u_part
#include <stdio.h>

enum { N = 5 };
static float a[N][N][Z], b[N][N][Z];

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)a)[n] = 1 + n * 7 % 11;
  float(*u)[N][Z] = a, (*v)[N][Z] = b, total = 0;
#pragma stencil name(step)
  for (int t = 0; t < 2; t++) {
    for (int i = 2; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 2; k < Z - 2; k++) {
          v[i][j][k] += 0.5f * (u[i - 2][j][k] + u[i + 1][j][k]) + u[i][j][k - 2] +
                        u[i][j - 1][k + 1] * u[i][j + 1][k - 1] + u[i + 1][j + 1][k];
          total += u[i][j][k] > 5;
        }
    float(*old)[N][Z] = u;
    u = v, v = old;
  }
  printf("%g\n", total);
  for (int n = 0; n < N * N * Z; n++)
    printf("%g\n", ((float *)a)[n]);
}
