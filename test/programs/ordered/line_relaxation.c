// Line Gauss-Seidel for an anisotropic problem: each column is solved exactly,
// with the new values of the columns before it.
#include <stdio.h>

#ifndef NX
#define NX 7
#define NY 8
#define NZ 10
#endif
static float u[NX][NY][NZ], f[NX][NY][NZ];

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      for (int k = 0; k < NZ; k++) {
        u[i][j][k] = (3 * i * i + 5 * j + 7 * k * j + k) % 17 / 8.0f;
        f[i][j][k] = (i + j * j + 2 * k) % 5 / 4.0f;
      }
  const float side = 0.2f, centre = 2 + 4 * side;
  float upper[NZ], right[NZ];
#pragma stencil
  for (int step = 0; step < 3; step++)
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++) {
        upper[0] = 0;
        right[0] = u[i][j][0];
        for (int k = 1; k < NZ - 1; k++) {
          float around = u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k];
          upper[k] = 1 / (centre - upper[k - 1]);
          right[k] = (f[i][j][k] + side * around + right[k - 1]) * upper[k];
        }
        for (int k = NZ - 2; k > 0; k--)
          u[i][j][k] = right[k] + upper[k] * u[i][j][k + 1];
      }
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      for (int k = 0; k < NZ; k++)
        printf("%.9g\n", u[i][j][k]);
}
