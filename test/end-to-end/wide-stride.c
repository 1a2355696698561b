// The column runs along the first axis. An ordered sweep gives the second a halo, which
// puts the column's points too far apart for one descriptor.
// RUN: %compare %s --seeds=1 --with='--distribute=1 --tile=1' \
// RUN:   --with='--distribute=1 --tile=1 --exchange=buffered'
#include <stdio.h>

enum { NX = 16, NY = 5, NZ = 68 };
static float u[NX][NY][NZ], edge[NX][NY];

int main(void) {
  for (int p = 0; p < NX * NY * NZ; p++)
    u[p / NZ / NY][p / NZ % NY][p % NZ] = p % 11;
#pragma stencil
  {
    for (int j = 1; j < NY - 1; j++)
      for (int i = 0; i < NX; i++)
        edge[i][j] = 0.5f * u[i][j - 1][3] + 0.25f * u[i][j + 1][3];
    for (int i = 0; i < NX; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 0; k < NZ; k++)
          u[i][j][k] = u[i][j - 1][k] * 0.5f + u[i][j + 1][k] * u[i][j][k] / 16;
  }
  for (int i = 0; i < NX; i++)
    printf("%g %g\n", edge[i][2], u[i][2][5]);
}
