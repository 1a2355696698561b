// Slabs that want one sum share its stream, until its field changes. A weight
// that a factor can take leaves the sum's own terms with none.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-place-exchanges 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
#include <stdio.h>

enum { N = 7, NZ = 600 };
static float u[N][3][NZ], v[N][3][NZ], b[N][3][NZ];

static void slab(float (*out)[3][NZ], int first, int end, float dt) {
  for (int i = first; i < end; i++)
    for (int j = 0; j < 3; j++)
      for (int k = 1; k < NZ; k++)
        out[i][j][k] += dt * b[i][j][k] *
                        (1.125f * (u[i + 1][j][k] - u[i - 1][j][k]) -
                         0.25f * (u[i + 2][j][k] - u[i - 2][j][k]));
}

int main(int argc, char **argv) {
  for (int n = 0; n < N * 3 * NZ; n++)
    u[n / NZ / 3][n / NZ % 3][n % NZ] = n * n % 17 * 0.1f, b[n / NZ / 3][n / NZ % 3][n % NZ] = n % 3;
  // CHECK: arith.constant 0.2222222
  // CHECK-COUNT-2: csl_stencil.stream
  // CHECK-NOT: csl_stencil.stream
#pragma stencil
  for (int t = 0; t < 2; t++) {
    slab(v, 2, 3, 0.1f * argc);
    slab(v, 3, 5, 0.2f * argc);
    for (int i = 0; i < N; i++)
      for (int j = 0; j < 3; j++)
        for (int k = 0; k < NZ; k++)
          u[i][j][k] += v[i][j][k];
    slab(v, 2, 5, 0.3f * argc);
  }
  for (int n = 0; n < N * NZ; n += 23)
    printf("%.6g\n", v[n / NZ][1][n % NZ]);
}
