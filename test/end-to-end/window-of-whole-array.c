// The function takes a pointer to rows of a declared array, so a point's address is taken
// apart at run time. The PEs must still know how wide its window is.
// RUN: %compare %s --seeds=1 --with='--distribute=0,1 --tile=6x6'
#include <stdio.h>

static float u[8][10][8], seen[20];
static int at[20][3];

static float listen(float (*field)[10][8]) {
  float energy = 0;
  for (int r = 0; r < 20; r++) {
    float sum = 0;
    for (int dj = 0; dj < 3; dj++)
      for (int dk = 0; dk < 3; dk++)
        sum += field[at[r][0]][at[r][1] + dj][at[r][2] + dk];
    seen[r] = sum;
    energy += sum * sum;
  }
  return energy;
}

int main(void) {
  for (int p = 0; p < 640; p++)
    u[p / 80][p / 8 % 10][p % 8] = p % 7;
  for (int r = 0; r < 20; r++)
    at[r][0] = r % 8, at[r][1] = r * 3 % 8, at[r][2] = r % 6;
  float energy = 0;
#pragma stencil
  {
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 10; j++)
        for (int k = 0; k < 8; k++)
          u[i][j][k] *= 0.5f;
    energy = listen(u);
  }
  printf("%g %g\n", energy, seen[7]);
}
