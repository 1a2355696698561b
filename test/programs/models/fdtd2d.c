// A 2-D Maxwell solver in the manner of PolyBench: counters declared up front,
// a forcing series along one edge, and three staggered updates in place.
#include <stdio.h>

#define TMAX 6
#define NX 11
#define NY 14

static void fdtd(float ex[NX][NY], float ey[NX][NY], float hz[NX][NY],
                 const float forcing[TMAX]) {
  int t, i, j;
#pragma scop
  for (t = 0; t < TMAX; t++) {
    for (j = 0; j < NY; j++)
      ey[0][j] = forcing[t];
    for (i = 1; i < NX; i++)
      for (j = 0; j < NY; j++)
        ey[i][j] -= 0.4f * (hz[i][j] - hz[i - 1][j]);
    for (i = 0; i < NX; i++)
      for (j = 1; j < NY; j++)
        ex[i][j] -= 0.45f * (hz[i][j] - hz[i][j - 1]);
    for (i = 0; i < NX - 1; i++)
      for (j = 0; j < NY - 1; j++)
        hz[i][j] -= 0.6f * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
#pragma endscop
}

int main(void) {
  static float ex[NX][NY], ey[NX][NY], hz[NX][NY], forcing[TMAX];
  for (int t = 0; t < TMAX; t++)
    forcing[t] = 0.3f * t * (4 - t);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++) {
      ex[i][j] = (i * i + 3 * j) % 17 / 8.0f - 1;
      ey[i][j] = (5 * i + j * j) % 13 / 6.0f - 1;
      hz[i][j] = (i * j + 2) % 11 / 5.0f - 1;
    }
  fdtd(ex, ey, hz, forcing);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g\n%.9g\n%.9g\n", ex[i][j], ey[i][j], hz[i][j]);
  return 0;
}
