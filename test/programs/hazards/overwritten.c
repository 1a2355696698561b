// Values are used after the element that they came from has been stored to.
#include "grid.h"

static void step(int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++)
    EVERY_POINT {
      float p = a[i][j][k], q = b[i][j][k], older = 0.5f, old = p;
      a[i][j][k] = (q * q - 0.25f) * q + p * p * 0.1f - p;
      for (int n = 0; n <= t; n++) {
        float next = 0.5f * older - 0.25f * old;
        older = old;
        old = next;
      }
      b[i][j][k] = 0.5f * p + older * old;
    }
}
