// Heat in a stacked chip, in the manner of Rodinia's hotspot3D: flat arrays,
// neighbour positions chosen by conditions at the walls, and swapped pointers.
#include <stdio.h>
#include <stdlib.h>

static float *simulate(const float *power, float *now, float *next, int nx,
                       int ny, int nz, float ambient, int steps) {
  const float lateral = 0.11f, vertical = 0.07f;
#pragma stencil name(chip) bind(nx = 12, ny = 9, nz = 5)
  do {
    for (int z = 0; z < nz; z++)
      for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++) {
          int c = x + y * nx + z * nx * ny;
          int west = x == 0 ? c : c - 1;
          int east = x == nx - 1 ? c : c + 1;
          int north = y == 0 ? c : c - nx;
          int south = y == ny - 1 ? c : c + nx;
          int below = z == 0 ? c : c - nx * ny;
          int above = z == nz - 1 ? c : c + nx * ny;
          next[c] =
              (1 - 4 * lateral - 3 * vertical) * now[c] +
              lateral * (now[west] + now[east] + now[north] + now[south]) +
              vertical * (now[below] + now[above] + ambient) + 0.2f * power[c];
        }
    float *old = now;
    now = next;
    next = old;
  } while (--steps > 0);
  return now;
}

int main(void) {
  const int cells = 12 * 9 * 5;
  float *power = malloc(cells * sizeof *power);
  float *first = malloc(cells * sizeof *first);
  float *second = calloc(cells, sizeof *second);
  if (!power || !first || !second)
    return 1;
  for (int c = 0; c < cells; c++) {
    power[c] = c * c % 37 / 37.0f;
    first[c] = (c * c * 3 + c) % 53 / 26.0f - 1;
  }
  const float *result = simulate(power, first, second, 12, 9, 5, 0.4f, 5);
  for (int c = 0; c < cells; c++)
    printf("%.9g\n", result[c]);
  free(power);
  free(first);
  free(second);
  return 0;
}
