// A wave passes through two slits in a wall.
#include <math.h>
#include <stdio.h>

enum { NY = 72, NX = 160, STEPS = 160 };
static float u[NY][NX], v[NY][NX], wall[NY][NX];

int main(void) {
  for (int x = 0; x < NX; x++)
    wall[12][x] = fabs(fabs(x - 79.5) - 12) > 3;

#pragma stencil
  for (int t = 1; t <= STEPS; t++) {
    for (int x = 0; x < NX; x++)
      u[0][x] = sinf(0.4f * t);
    for (int y = 1; y < NY - 1; y++)
      for (int x = 1; x < NX - 1; x++)
        v[y][x] += (u[y-1][x] + u[y+1][x] + u[y][x-1] + u[y][x+1]) / 4 - u[y][x];
    for (int y = 1; y < NY - 1; y++)
      for (int x = 1; x < NX - 1; x++)
        u[y][x] += (1 - wall[y][x]) * v[y][x];
    if (t % 80 == 0)
      fprintf(stderr, "step %d of %d\n", t, STEPS);
  }

  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++)
      printf("%.4f%c", u[y][x], x < NX - 1 ? ' ' : '\n');
}
