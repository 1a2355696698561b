// A temporary that one sweep fills and the next reads at the same points is
// dropped. One that is read at a distance stays, but is not copied.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-fuse-sweeps 2>&1 | FileCheck %s
// RUN: not grep -E 'slope_data|rate_data|flux_data' %t/chain/pe.csl
// RUN: grep seen_data %t/kept/pe.csl
// RUN: grep wider_data %t/kept/pe.csl
// RUN: %compare --seeds=1 --exact %s --with="--distribute=0,1 --tile=1x1 --fp=strict" --with="--distribute=0,2 --tile=2x8 --fp=strict"
#include <stdio.h>

enum { N = 5, NZ = 16 };
typedef float Field[N][N][NZ];
static Field u, v, slope, rate, flux, seen, wider, before;

#define EACH_POINT(edge)                                                       \
  for (int i = edge; i < N - edge; i++)                                        \
    for (int j = edge; j < N - edge; j++)                                      \
      for (int k = edge; k < NZ - edge; k++)

// CHECK-LABEL: func.func @chain
// CHECK: memref.alloc() {stencil.name = "flux"}
// CHECK-COUNT-2: stencil.sweep
// CHECK-NOT: stencil.sweep
// CHECK: return
static void chain(void) {
#pragma stencil
  for (int t = 0; t < 2; t++) {
    EACH_POINT(1) slope[i][j][k] = u[i + 1][j][k] - u[i][j - 1][k + 1];
    EACH_POINT(0) flux[i][j][k] = u[i][j][k] * v[i][j][k];
    EACH_POINT(1) rate[i][j][k] = slope[i][j][k] * slope[i][j][k];
    EACH_POINT(1) v[i][j][k] += rate[i][j][k] - flux[i - 1][j][k + 1] * slope[i][j][k];
  }
}

// The host reads the first. The second is read beyond where it was just filled,
// and so is a part of the next launch's input. The third's source changes.
static void kept(int launch) {
#pragma stencil
  for (int t = 0; t < 2; t++) {
    EACH_POINT(1) seen[i][j][k] = u[i][j][k] + 1;
    EACH_POINT(1) v[i][j][k] -= seen[i][j][k];
    EACH_POINT(1) wider[i][j][k] = v[i][j][k];
    EACH_POINT(0) u[i][j][k] += 0.5f * wider[i][j][k];
    EACH_POINT(0) wider[i][j][k] = 0.25f * u[i][j][k] + launch;
    EACH_POINT(1) before[i][j][k] = u[i][j + 1][k] + u[i][j][k - 1];
    EACH_POINT(1) u[i][j][k] = 0.5f * before[i][j][k];
  }
}

int main(void) {
  EACH_POINT(0) u[i][j][k] = (i * 7 + j * 5 + k * 3) % 11 * 0.1f, v[i][j][k] = 0.01f * k;
  chain();
  kept(1);
  kept(2);
  EACH_POINT(0) printf("%.9g %.9g %.9g\n", u[i][j][k], v[i][j][k], seen[i][j][k]);
}
