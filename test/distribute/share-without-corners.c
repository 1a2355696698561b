// A star never reads the corners, so no root is taken of what they hold.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=4x4 --print-after=stencil-share-shifted-values 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=4x4"
// CHECK: stencil.sweep (%{{.*}} = 1 to 11, %{{.*}} = 0 to 12)
// CHECK: stencil.sweep (%{{.*}} = 0 to 1, %{{.*}} = 1 to 11)
// CHECK: stencil.sweep (%{{.*}} = 11 to 12, %{{.*}} = 1 to 11)
// CHECK: stencil.sweep (%{{.*}} = 1 to 11, %{{.*}} = 1 to 11)
// CHECK-NOT: math.sqrt
// CHECK: return
#include <math.h>
#include <stdio.h>

enum { N = 12 };
static float h[N][N], mean[N][N];

int main(void) {
  for (int n = 0; n < N * N; n++)
    h[n / N][n % N] = 1 + n * 7 % 11;
#pragma stencil
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      mean[i][j] = sqrtf(h[i - 1][j]) + sqrtf(h[i + 1][j]) + sqrtf(h[i][j - 1]) +
                   sqrtf(h[i][j + 1]);
  for (int n = 0; n < N * N; n++)
    printf("%g\n", mean[n / N][n % N]);
}
