// Columns that leave little room for temporaries.
// RUN: %compare --seeds=1 %s --with=--target=wse3 --with=--fp=strict
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=csl-tile-strips 2>&1 | FileCheck %s
// CHECK: memref.subview
// flags: --distribute=0,1 --tile=1x1
#include <math.h>
#include <stdio.h>

enum { NX = 2, NY = 2, NZ = 4701, DEGREE = 20 };
static float a[NX][NY][NZ], b[NX][NY][NZ], w[DEGREE];

int main(int argc, char **argv) {
  for (int n = 0; n < NX * NY * NZ; ++n) {
    ((float *)a)[n] = n % 13 / 7.0f - 1;
    ((float *)b)[n] = n % 7 / 5.0f;
  }
  for (int n = 0; n < DEGREE; ++n)
    w[n] = n / 20.0f;
  int end = NZ - argc - 2, above = 0;
  float sum = 0, top = -9;
#pragma stencil
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j) {
      // The strips need their indices, and share their totals.
      for (int k = 1; k < NZ; ++k) {
        float plus = a[i][j][k] + b[i][j][k], minus = a[i][j][k] - b[i][j][k];
        a[i][j][k] = plus * minus * 0.1f + k * 1e-4f;
        b[i][j][k] = plus * 0.3f - minus * 0.2f;
        sum += plus * plus;
        top = fmaxf(top, minus);
        above += plus > 0.51f;
      }
      // A temporary passes from one op to the next.
      for (int k = 0; k < NZ; ++k) {
        float horner = 0;
        for (int l = 0; l < DEGREE; ++l)
          horner = horner * b[i][j][k] * 0.5f + w[l];
        a[i][j][k] += horner;
      }
      // The length is known only at run time.
      for (int k = 2; k < end && k < NZ; k += 3) {
        float plus = a[i][j][k] + 1, minus = b[i][j][k] - 1;
        b[i][j][k] = plus * minus * 0.1f + (plus - minus) * (plus + minus);
      }
    }
  for (int n = 0; n < NX * NY * NZ; n += 7)
    printf("%g %g\n", ((float *)a)[n], ((float *)b)[n]);
  printf("%g %g %d\n", sum, top, above);
}
