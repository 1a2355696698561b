// Extrema of the same values share a test for NaNs, and still give what C gives.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: grep -c '@fadds(&' %t/main/pe.csl | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
// CHECK: {{^}}2{{$}}
#include <math.h>
#include <stdio.h>

enum { N = 4, Z = 32 };
static float r[N][N][Z], s[N][N][Z], limited[N][N][Z], clamped[N][N][Z];

int main(void) {
  static const float special[N] = {0.5f, NAN, INFINITY, -INFINITY};
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < Z; k++) {
        r[i][j][k] = k == 3 || k == 4 ? special[i] : k * 0.1f - 0.55f;
        s[i][j][k] = k == 4 || k == 5 ? special[j] : 2.01f - k * 0.07f;
      }
#pragma stencil
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < Z; k++) {
        float x = r[i][j][k], y = s[i][j][k];
        float superbee = fmaxf(0, fmaxf(fminf(2 * x, 1), fminf(x, 2)));
        float raised = y < superbee ? superbee : y;
        limited[i][j][k] = superbee;
        clamped[i][j][k] = raised > 1.5f ? 1.5f : raised;
      }
  for (int n = 0; n < N * N * Z; n++)
    printf("%g %g\n", ((float *)limited)[n], ((float *)clamped)[n]);
}
