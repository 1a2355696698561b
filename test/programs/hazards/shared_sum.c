// A sum of neighbours is used twice, so it must not be squared in place.
#include "grid.h"

static void step(int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++) {
    INNER_POINTS {
      float s = 0.2f * (a[i - 1][j][k] + a[i + 1][j][k]) +
                0.1f * (a[i][j - 1][k] - a[i][j + 1][k]);
      b[i][j][k] = s * s + s - b[i][j][k] * s;
    }
    INNER_POINTS a[i][j][k] -= b[i][j][k];
  }
}
