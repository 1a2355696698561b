// A difference of large values must be taken before it is scaled.
#include "grid.h"

static void step(int steps) {
  EVERY_POINT a[i][j][k] += 30000;
  const float scale = 0.37f * steps;
#pragma stencil
  INNER_POINTS
  b[i][j][k] = (a[i + 1][j][k] - a[i - 1][j][k]) * scale;
  EVERY_POINT a[i][j][k] -= 30000;
}
