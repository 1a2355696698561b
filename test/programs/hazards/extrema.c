// Each spelling of a minimum or a maximum treats a NaN in its own way. Some
// columns hold one, some hold infinities, and the rest take the vector form.
#include "grid.h"

#include <math.h>

static float out[7][NX][NY][NZ], peaks[NX][NY], troughs[NX][NY];

static void step(int steps) {
  a[1][1][3] = b[2][3][0] = a[4][4][20] = b[4][4][20] = NAN;
  a[5][1][2] = b[5][2][7] = INFINITY;
  a[5][1][9] = -INFINITY;
  float low = 1, high = -1, limit = 0.1f * steps;
#pragma stencil
  {
    EVERY_POINT {
      float x = a[i][j][k], y = b[i][j][k];
      out[0][i][j][k] = fmaxf(x, y);
      out[1][i][j][k] = fminf(x, y);
      out[2][i][j][k] = x > y ? x : y;
      out[3][i][j][k] = x > y ? y : x;
      out[4][i][j][k] = x < limit ? limit : x;
      out[5][i][j][k] = !(x <= limit) ? limit : x;
      out[6][i][j][k] = 2 * fminf(fmaxf(x + y, -limit), limit) - y;
    }
    EVERY_POINT b[i][j][k] = fminf(a[i][j][k], b[i][j][k]);
    EVERY_POINT low = fminf(low, out[6][i][j][k] + (float)(i < 2));
    EVERY_POINT high = fmaxf(high, fabsf(out[6][i][j][k]));
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++) {
        float peak = a[i][j][3], trough = peak;
        for (int k = 0; k < NZ; k++) {
          peak = fmaxf(peak, a[i][j][k]);
          trough = fminf(trough, a[i][j][k]);
        }
        peaks[i][j] = peak;
        troughs[i][j] = trough;
      }
  }
  printf("%.9g %.9g\n", low, high);
  for (int form = 0; form < 7; form++)
    EVERY_POINT printf("%.9g\n", out[form][i][j][k]);
  EVERY_POINT printf("%.9g %.9g\n", peaks[i][j], troughs[i][j]);
}
