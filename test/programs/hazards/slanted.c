// Diagonals between a distributed axis and the local one.
#include "grid.h"

static void step(int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++) {
    INNER_POINTS b[i][j][k] = 0.4f * a[i - 1][j][k + 1] - 0.3f * a[i - 1][j][k] +
                              0.2f * a[i][j + 1][k - 1] + 0.1f * a[i][j][k + 1];
    INNER_POINTS a[i][j][k] = b[i + 1][j - 1][k - 1] - 0.5f * b[i][j][k];
  }
}
