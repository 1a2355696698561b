// An anisotropic wave, whose neighbours' columns would fill the memory. They come
// in strips, which leaves room for vector code and for the sines and cosines.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 2>&1 | count 0
// RUN: FileCheck %s < %t/main/pe.csl
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
// CHECK: floats.sin
// CHECK: for ({{.*}}) |t|
// CHECK-NOT: floats.sin
#include <math.h>
#include <stdio.h>

enum { N = 6, Z = 400 };
static float p[N][N][Z], q[N][N][Z], tilt[N][N][Z], turn[N][N][Z];
static float dp[N][N][Z], dq[N][N][Z];

#define AT(f, x, y, z) f[i + x][j + y][k + z]
#define SECOND(f, x, y, z)                                                     \
  (16 * (AT(f, x, y, z) + AT(f, -x, -y, -z)) - 30 * AT(f, 0, 0, 0) -           \
   AT(f, 2 * x, 2 * y, 2 * z) - AT(f, -2 * x, -2 * y, -2 * z))
#define MIXED(f, x, y)                                                         \
  (AT(f, x, y, 1) - AT(f, x, y, -1) - AT(f, -x, -y, 1) + AT(f, -x, -y, -1))
#define ALONG(f)                                                               \
  (st * st * cp * cp * SECOND(f, 1, 0, 0) +                                    \
   st * st * sp * sp * SECOND(f, 0, 1, 0) + ct * ct * SECOND(f, 0, 0, 1) +     \
   st * ct * cp * MIXED(f, 1, 0) + st * ct * sp * MIXED(f, 0, 1))
#define INSIDE                                                                 \
  for (int i = 2; i < N - 2; i++)                                              \
    for (int j = 2; j < N - 2; j++)                                            \
      for (int k = 2; k < Z - 2; k++)

int main(void) {
  for (int n = 0; n < N * N * Z; n++) {
    ((float *)p)[n] = 2 + n * 7 % 11 * 0.1f;
    ((float *)q)[n] = 2 + n * 5 % 13 * 0.1f;
    ((float *)tilt)[n] = n % 17 * 0.1f;
    ((float *)turn)[n] = n % 19 * 0.2f;
  }
#pragma stencil
  for (int t = 0; t < 3; t++) {
    INSIDE {
      float st = sinf(tilt[i][j][k]), ct = cosf(tilt[i][j][k]);
      float sp = sinf(turn[i][j][k]), cp = cosf(turn[i][j][k]);
      dp[i][j][k] += 0.002f * (ALONG(q) - ALONG(p));
      dq[i][j][k] += 0.002f * ALONG(q);
    }
    INSIDE {
      p[i][j][k] += dp[i][j][k];
      q[i][j][k] += dq[i][j][k];
    }
  }
  INSIDE printf("%g %g\n", p[i][j][k], q[i][j][k]);
}
