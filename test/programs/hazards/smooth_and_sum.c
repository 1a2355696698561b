// A buffered exchange's tasks and an all-reduce's colour in one kernel.
// flags: --target=wse2 --exchange=buffered --distribute=0,1 --tile=1x1 --fabric=7x6
#include "grid.h"

static void step(int steps) {
  float energy = 0;
#pragma stencil
  for (int t = 0; t < steps; t++) {
    INNER_POINTS
    b[i][j][k] = 0.25f * (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k]);
    INNER_POINTS {
      a[i][j][k] = b[i][j][k];
      energy += b[i][j][k] * b[i][j][k];
    }
  }
  printf("%.9g\n", energy);
}
