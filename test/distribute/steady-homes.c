// What is kept takes the place of a field that nothing else reads, and the host
// never sees that.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-hoist-fields 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1" --with="--distribute=0,2 --tile=2x16 --fp=strict"
#include <math.h>
#include <stdio.h>

enum { N = 4, Z = 32 };
static float u[N][N][Z], speed[N][N][Z], mass[2][N][N][Z], shifted[N][N][Z];
#define EACH                                                                   \
  for (int i = 1; i < N; i++)                                                  \
    for (int j = 0; j < N; j++)                                                \
      for (int k = 1; k < Z; k++)

// CHECK: func.func @advance
// CHECK-SAME: stencil.name = "speed", stencil.read_only
// CHECK-SAME: stencil.name = "mass", stencil.read_only
// CHECK-SAME: stencil.name = "shifted"}
static void advance(void) {
#pragma stencil
  for (int t = 0; t < 3; t++)
    EACH {
      float own = u[i][j][k] * sqrtf(speed[i][j][k]) + 1;
      own = own / (mass[0][i][j][k] + mass[1][i][j][k] * speed[i][j][k]);
      own = own * expf(mass[1][i][j][k]) + 1;
      u[i][j][k] = own * logf(shifted[i][j][k] + shifted[i][j][k - 1]);
    }
}

int main(void) {
  EACH {
    speed[i][j][k] = 1 + (i + j + k) % 5, shifted[i][j][k] = 1 + 0.1f * k;
    mass[0][i][j][k] = 2 + k % 3, mass[1][i][j][k] = 0.1f * j;
  }
  advance();
  advance();
  EACH printf("%g %g %g\n", u[i][j][k], speed[i][j][k], mass[1][i][j][k] + mass[0][i][j][k]);
}
