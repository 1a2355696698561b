// Control code reads one point, which every step changes.
#include "grid.h"

static void step(int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++) {
    float probe = a[2][3][5] - b[NX - 1][0][t];
    INNER_POINTS a[i][j][k] += 0.25f * probe * b[i][j - 1][k];
  }
}
