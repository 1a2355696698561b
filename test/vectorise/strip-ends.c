// Long code and little room: the lanes that are left over get no copy of the code.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: cat %t/*/pe.csl | grep -c math.tanh | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
// CHECK: {{^}}6{{$}}
#include <math.h>
#include <stdio.h>

enum { N = 2, PRIME = 4441, EVEN = 4440 };
static float a[N][N][PRIME], b[N][N][PRIME];

static float costly(float x) { return tanhf(x) + tanhf(x * x) + sinf(x); }

#define SWEEP(count)                                                           \
  for (int i = 0; i < N; i++)                                                  \
    for (int j = 0; j < N; j++)                                                \
      for (int k = 0; k < count; k++)

int main(void) {
  for (int n = 0; n < N * N * PRIME; n++)
    ((float *)a)[n] = 0.1f + n % 13 / 7.0f;
#pragma stencil name(overlapping)
  SWEEP(PRIME) b[i][j][k] = costly(a[i][j][k]);
#pragma stencil name(even)
  SWEEP(EVEN) b[i][j][k] += costly(a[i][j][k]);
#pragma stencil name(ragged)
  SWEEP(PRIME) b[i][j][k] += costly(a[i][j][k]);
  SWEEP(PRIME) printf("%g\n", b[i][j][k]);
}
