// A tile this wide leaves room for only a few points of each column at a time. The
// strips must cover the column, and stop at its end, whether or not there is a rest.
// RUN: %compare %s --seeds=1 --cflags=-DNZ=66 --with='--distribute=0,1 --tile=8x8'
// RUN: %compare %s --seeds=1 --cflags=-DNZ=64 --with='--distribute=0,1 --tile=8x8'
#include <stdio.h>

enum { N = 16 };
static float u[N][N][NZ], v[N][N][NZ];

int main(void) {
  for (int p = 0; p < N * N * NZ; p++)
    u[p / NZ / N][p / NZ % N][p % NZ] = p % 11;
#pragma stencil
  for (int t = 0; t < 2; t++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          v[i][j][k] = 0.1f * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                               u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]);
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          u[i][j][k] = v[i][j][k];
  }
  for (int k = 0; k < NZ; k++)
    printf("%.7g\n", v[7][8][k]);
}
