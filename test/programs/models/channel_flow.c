// Lattice Boltzmann flow in the manner of Bristol's D2Q9 code: an array of
// structs, forcing along one row, periodic streaming, obstacles, and a history
// of the mean speed.
#include <math.h>
#include <stdio.h>

enum { NX = 12, NY = 9, SPEEDS = 9, STEPS = 4 };
typedef struct {
  float speeds[SPEEDS];
} Cell;

static Cell cells[NX * NY], moved[NX * NY];
static int obstacles[NX * NY];
static float mean_speed[STEPS];
static const int cx[SPEEDS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[SPEEDS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int reverse[SPEEDS] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

static void accelerate(float push) {
  const int y = NY - 2;
  for (int x = 0; x < NX; x++) {
    float *f = cells[x + y * NX].speeds;
    if (!obstacles[x + y * NX] && f[3] - push > 0) {
      f[1] += push;
      f[3] -= push;
    }
  }
}

static void stream(void) {
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++)
      for (int q = 0; q < SPEEDS; q++) {
        const int from = (x - cx[q] + NX) % NX + (y - cy[q] + NY) % NY * NX;
        moved[x + y * NX].speeds[q] = cells[from].speeds[q];
      }
}

static float collide(float omega) {
  int open = 0;
  float total = 0;
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++) {
      const float *in = moved[x + y * NX].speeds;
      float *out = cells[x + y * NX].speeds;
      if (obstacles[x + y * NX]) {
        for (int q = 1; q < SPEEDS; q++)
          out[q] = in[reverse[q]];
        continue;
      }
      float density = 0, ux = 0, uy = 0;
      for (int q = 0; q < SPEEDS; q++) {
        density += in[q];
        ux += cx[q] * in[q];
        uy += cy[q] * in[q];
      }
      ux /= density;
      uy /= density;
      const float square = ux * ux + uy * uy;
      for (int q = 0; q < SPEEDS; q++) {
        const float weight = q == 0 ? 4.f / 9 : q < 5 ? 1.f / 9 : 1.f / 36;
        const float along = cx[q] * ux + cy[q] * uy;
        const float rest = weight * density *
                           (1 + along * (3 + 4.5f * along) - 1.5f * square);
        out[q] = in[q] + omega * (rest - in[q]);
      }
      total += sqrtf(square);
      ++open;
    }
  return total / open;
}

int main(void) {
  for (int c = 0; c < NX * NY; c++) {
    obstacles[c] = c * c % 11 == 3;
    for (int q = 0; q < SPEEDS; q++)
      cells[c].speeds[q] = 0.3f + (c * c + 5 * q * c + q) % 19 / 60.0f;
  }
  float omega = 1.2f;
#pragma stencil name(channel)
  for (int t = 0; t < STEPS; t++) {
    accelerate(0.05f);
    stream();
    mean_speed[t] = collide(omega);
  }
  for (int c = 0; c < NX * NY; c++)
    for (int q = 0; q < SPEEDS; q++)
      printf("%.9g\n", cells[c].speeds[q]);
  for (int t = 0; t < STEPS; t++)
    printf("%.9g\n", mean_speed[t]);
  return 0;
}
