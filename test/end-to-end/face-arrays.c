// Each face keeps the line beside it, and the host looks at one now and then.
// RUN: %compare %s --seeds=2 --with='--distribute=0,1 --tile=1x1' --with='--distribute=1,0 --tile=1x2'
// RUN: stencil-translate %s --emit=csl-stencil --distribute=0,1 --tile=1x1 -- | FileCheck %s

// CHECK: scf.for
// CHECK-NOT: "broadcast"
// CHECK: [[DUE:%.*]] = arith.ori
// CHECK-NEXT: scf.if [[DUE]]
// CHECK-COUNT-2: "broadcast" [0, 0, 17]
// CHECK: stencil.host
#include <stdio.h>

enum { N = 18, M = 3, K = 4 };
float e[N][M][K], west[M][K], east[M][K];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      for (int k = 0; k < K; k++)
        e[i][j][k] = (i * i + 3 * j + k) % 7;
#pragma stencil
  for (int t = 0; t < 5; t++) {
    for (int j = 0; j < M; j++)
      for (int k = 0; k < K; k++) {
        e[0][j][k] = west[j][k] + e[1][j][k] - e[0][j][k];
        west[j][k] = e[1][j][k];
        e[N - 1][j][k] = east[j][k] + e[N - 2][j][k] - e[N - 1][j][k];
        east[j][k] += e[N - 2][j][k];
      }
    for (int i = 1; i < N - 1; i++)
      for (int j = 0; j < M; j++)
        for (int k = 0; k < K; k++)
          e[i][j][k] += t + k;
    if (t == 2) {
#pragma stencil host
      printf("%g\n", east[1][2]++);
    }
    // Two branches share their broadcasts.
    if (t % 3 == 0) {
#pragma stencil host
      printf("%g\n", east[2][1]);
    }
  }
  for (int j = 0; j < M; j++)
    for (int k = 0; k < K; k++)
      printf("%g %g %g %g\n", e[0][j][k], e[N - 1][j][k], west[j][k], east[j][k]);
}
