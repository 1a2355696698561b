// A nest with no loop over time, whose inner loop reads a profile that all
// rows share. What is kept from that profile must not overwrite it.
// flags: --distribute=0,1 --tile=3x1
#include <math.h>
#include <stdio.h>

float u[6][4][32], depth[4][32];

int main(void) {
  volatile int turns = 3;
  int count = turns;
  for (int p = 0; p < 6 * 4 * 32; ++p)
    ((float *)u)[p] = p % 11 - 3, ((float *)depth)[p % 128] = p % 7;
#pragma stencil
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 4; ++j)
      for (int m = 0; m < count + i % 2; ++m)
        for (int k = 0; k < 32; ++k)
          u[i][j][k] = u[i][j][k] * sqrtf(2 + depth[j][k]) + m;
  for (int p = 0; p < 6 * 4 * 32; ++p)
    printf("%g\n", ((float *)u)[p]);
}
