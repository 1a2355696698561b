// The functions of <math.h>, some of which are built from others.
#include "grid.h"

#include <math.h>

static void step(int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++)
    INNER_POINTS {
      float x = a[i - 1][j][k], y = a[i][j + 1][k], p = fabsf(x) + 0.5f;
      b[i][j][k] += sinf(x) * cosf(y) + tanhf(y) + tanf(x) + logf(p) + log2f(p) +
                    log10f(p) + exp2f(y) + powf(p, y) + floorf(3 * x) +
                    ceilf(3 * y) + truncf(3 * x) + roundf(3 * y) +
                    copysignf(p, y) + fminf(x, y) + fmaxf(x, y);
    }
}
