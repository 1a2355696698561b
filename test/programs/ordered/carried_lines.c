// State that is carried in scalars and in scratch lines: a table of summed
// areas, an average in place that saves the old row, and a seam of least cost
// whose edges are statements of their own.
#include <math.h>
#include <stdio.h>

enum { NX = 10, NY = 13 };
static float a[NX][NY], area[NX][NY], cost[NX][NY], above[NY];

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      cost[i][j] = a[i][j] = (5 * i * i + 3 * j + 2 * i * j * j) % 29 / 14.0f;
#pragma stencil
  {
    for (int i = 0; i < NX; i++) {
      float along = 0;
      for (int j = 0; j < NY; j++) {
        along += a[i][j];
        area[i][j] = above[j] += along;
      }
    }
    for (int i = 1; i < NX - 1; i++) {
      float left = a[i][0];
      for (int j = 1; j < NY - 1; j++) {
        float old = a[i][j];
        a[i][j] = 0.25f * (0.01f * above[j] + left + a[i][j + 1] + a[i + 1][j]);
        above[j] = left = old;
      }
    }
    for (int i = NX - 2; i >= 0; i--) {
      cost[i][0] += fminf(cost[i + 1][0], cost[i + 1][1]);
      for (int j = 1; j < NY - 1; j++)
        cost[i][j] += fminf(cost[i + 1][j], fminf(cost[i + 1][j - 1], cost[i + 1][j + 1]));
      cost[i][NY - 1] += fminf(cost[i + 1][NY - 2], cost[i + 1][NY - 1]);
    }
  }
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g %.9g %.9g %.9g\n", a[i][j], area[i][j], cost[i][j], above[j]);
}
