// Fields that fill a PE. The sum is streamed in strips, of which the last is
// narrower. The reciprocals take the place of `speed` before the steps, and each
// step has one all-reduce for all its strips.
// RUN: %compare %s --seeds=1 --cflags=-DZ=723 --with=--tile=2x2
// RUN: %compare %s --seeds=1 --cflags=-DZ=2903 --with=--tile=1x1
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=2x2 --emit=csl-stencil -- -DZ=723 | FileCheck %s
// flags: --distribute=0,1

// CHECK:     arith.divf
// CHECK:     csl_stencil.stream_bundle
// CHECK-NOT: csl_stencil.all_reduce
// CHECK:     } {csl.strips}
// CHECK:     csl_stencil.all_reduce
#include <math.h>
#include <stdio.h>

enum { N = 6 };
static float a[N][N][Z], b[N][N][Z], speed[N][N][Z];

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)a)[n] = (float)(1 + n * 7 % 11), ((float *)speed)[n] = (float)(2 + n % 5);
  float(*u)[N][Z] = a, (*v)[N][Z] = b, most = NAN;
#pragma stencil name(step)
  for (int t = 0; t < 2; t++) {
    for (int i = 2; i < N - 1; i++)
      for (int j = 1; j < N - 2; j++)
        for (int k = 2; k < Z - 2; k++) {
          v[i][j][k] += (0.5f * u[i - 2][j][k] + 0.25f * u[i + 1][j][k] + u[i][j][k - 2] +
                         0.125f * u[i][j - 1][k] + 0.75f * u[i][j + 2][k]) /
                        (1 + speed[i][j][k] * speed[i][j][k]);
          most = fmaxf(most, v[i][j][k]);
        }
    float(*old)[N][Z] = u;
    u = v, v = old;
  }
  printf("%g\n", most);
  for (int n = 0; n < N * N * Z; n++)
    printf("%g %g\n", ((float *)a)[n], ((float *)speed)[n]);
}
