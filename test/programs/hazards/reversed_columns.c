// Neighbours' columns are summed backwards, beside a sum that runs forwards.
// flags: --distribute=0,1 --tile=1x1 --fabric=6x5
#include <stdio.h>

enum { NX = 6, NY = 5, NZ = 37 };
static float a[NX][NY][NZ], b[NX][NY][NZ];

int main(void) {
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      for (int k = 0; k < NZ; ++k)
        a[i][j][k] = (i * 31 + j * 17 + k * k) % 23;
#pragma stencil
  for (int i = 1; i < NX - 1; ++i)
    for (int j = 1; j < NY - 1; ++j)
      for (int k = 2; k < NZ - 3; ++k)
        b[i][j][k] = a[i - 1][j][NZ - 2 - k] + 2 * a[i + 1][j][NZ - 2 - k] +
                     3 * a[i][j - 1][NZ - 2 - k] + 4 * a[i][j + 1][NZ - 2 - k] +
                     5 * a[i][j][NZ - 2 - k] + 6 * a[i - 1][j][k + 1];
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      for (int k = 0; k < NZ; ++k)
        printf("%g\n", b[i][j][k]);
}
