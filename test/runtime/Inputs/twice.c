#include <stdio.h>

static float field[6][4];
static short marks[6][4];

static float advance(int steps, float gain) {
  float total = 0;
#pragma stencil name(advance)
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 4; j++) {
        field[i][j] += gain * (float)i;
        marks[i][j] -= j;
        total += field[i][j];
      }
  return total;
}

int main(void) {
  float first = advance(1, 1), second = advance(2, 0.5f);
  printf("%g %g %g %d\n", first, second, field[5][0], marks[1][3]);
}
