// Linear interpolation from levels that are three and six times coarser, whose
// last points lie past the fine grid.
// RUN: %compare %s --seeds=2 --with=--tile=1x1 --with='--tile=2x1 --target=wse2'
#include <stdio.h>

enum { N = 11, M = 8 };
static float fine[N][M], third[5][4], sixth[3][3];

int main(void) {
  for (int n = 0; n < 20; n++)
    third[n / 4][n % 4] = n * n % 17, sixth[n % 3][n / 3 % 3] = n * 5 % 13;
#pragma stencil
  {
    for (int i = 0; i < 5; i++)
      for (int j = 0; j < 4; j++)
        third[i][j] += sixth[i / 2][(j + 1) / 2] + 2 * sixth[(i + 1) / 2][j / 2];
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        fine[i][j] = (3 - i % 3) * third[i / 3][(j + 2) / 3] + i % 3 * third[(i + 2) / 3][j / 3];
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      printf("%g\n", fine[i][j]);
}
