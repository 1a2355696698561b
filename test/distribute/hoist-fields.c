// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-hoist-fields 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1" --with="--distribute=0,1 --tile=2x2 --fp=strict"
#include <math.h>
#include <stdio.h>

enum { N = 4, Z = 32 };
static float u[N][N][Z], depth[N][N][Z], tiny[N][N][Z], mass[N][N][Z];
#define EACH                                                                   \
  for (int i = 1; i < N; i++)                                                  \
    for (int j = 0; j < N; j++)                                                \
      for (int k = 0; k < Z; k++)

int main(void) {
  EACH {
    depth[i][j][k] = 1 + (i + j + k) % 5;
    // On one PE, the reciprocal of a divisor would overflow.
    tiny[i][j][k] = mass[i][j][k] = i == 2 && j == 1 && k == 7 ? 1e-40f : k + 2;
  }
  // The functions and the reciprocal come before the steps.
  // CHECK-DAG: math.sqrt
  // CHECK-DAG: math.cos
  // CHECK: arith.cmpf ogt, {{.*}} {csl.rare}
  // CHECK: arith.divf
  // CHECK: scf.for %{{.*}} = %c0{{.*}} to %c3
  // CHECK: arith.select
#pragma stencil
  for (int t = 0; t < 3; t++)
    EACH {
      u[i][j][k] += sqrtf(depth[i][j][k] + depth[i - 1][j][k]) * cosf(0.01f * k);
      u[i][j][k] += (t + 1) * tiny[i][j][k] / mass[i][j][k];
    }
  EACH printf("%g\n", u[i][j][k]);
}
