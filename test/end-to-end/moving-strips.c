// The loop along the column has a constant length but a start that moves, so its strips
// cannot be counted from its length.
// RUN: %compare %s --seeds=1 --with='--distribute=0,1 --tile=2x2'
#include <stdio.h>

enum { N = 4, NZ = 1200, NT = 2 };
float u[N][N][NZ], v[N][N][NZ];
int ends[NT][2];

int main(void) {
  for (int p = 0; p < N * N * NZ; p++)
    u[p / NZ / N][p / NZ % N][p % NZ] = p % 11 + 1;
#pragma stencil
  for (int t = 0; t < NT; t++) {
    ends[t][0] = 69 * t;
    ends[t][1] = 69 * t + 1034;
    int first = ends[t][0], end = ends[t][1];
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = first; k < end; k++)
          v[i][j][k] += u[i - 1][j][k] * u[i + 1][j][k] + u[i][j - 1][k] * u[i][j + 1][k];
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < NZ; k++)
          u[i][j][k] = v[i][j][k] > 30 ? 3 : 5;
  }
  for (int k = 0; k < NZ; k++)
    printf("%g\n", v[1][2][k]);
}
