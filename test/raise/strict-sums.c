// Spreading the long axis is quickest, but would reorder each column's sum.
// RUN: %compare %s --exact --with='--fp=strict --fabric=8x8'
// RUN: stencil-translate %s -o %t --fp=strict -- -DWHOLE 2>&1 | FileCheck %s
// CHECK: remark: a sum here spans PEs, so --fp=strict cannot keep its order
#include <math.h>
#include <stdio.h>

static float depth[2][2][600], total[2][2];

int main(void) {
  for (int n = 0; n < 2400; n++)
    depth[n / 1200][n / 600 % 2][n % 600] = n * 37 % 101 / 7.0f;
#pragma stencil
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      for (int k = 0; k < 600; k++)
#ifdef WHOLE
        total[0][0] += sqrtf(depth[i][j][k]);
#else
        total[i][j] += sqrtf(depth[i][j][k]);
#endif
  printf("%.9g %.9g\n", total[0][0], total[0][1]);
}
