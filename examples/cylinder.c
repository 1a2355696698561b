// Flow past a cylinder, by the lattice Boltzmann method (D2Q9, BGK).
// Takes the number of steps, and writes the speed to cylinder.txt.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef NY
#define NY 48
#endif
#define NX (4 * NY)

static const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float weight[9] = {4.f / 9,  1.f / 9,  1.f / 9,  1.f / 9, 1.f / 9,
                                1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

typedef float Lattice[9][NY][NX];
static Lattice f, collided;
static bool solid[NY][NX];
static float speed[NY][NX];

typedef struct {
  float density, ux, uy;
} Flow;

static Flow flow_at(int y, int x) {
  float density = 0, px = 0, py = 0;
  for (int q = 0; q < 9; q++) {
    density += f[q][y][x];
    px += cx[q] * f[q][y][x];
    py += cy[q] * f[q][y][x];
  }
  return (Flow){density, px / density, py / density};
}

static float equilibrium(int q, Flow at) {
  float along = 3 * (cx[q] * at.ux + cy[q] * at.uy);
  float square = at.ux * at.ux + at.uy * at.uy;
  return weight[q] * at.density * (1 + along + along * along / 2 - 1.5f * square);
}

// Fluid relaxes towards equilibrium. A solid cell sends back what reaches it.
static void collide(float omega) {
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++) {
      Flow here = flow_at(y, x);
      for (int q = 0; q < 9; q++) {
        float relaxed = f[q][y][x] + omega * (equilibrium(q, here) - f[q][y][x]);
        collided[q][y][x] = solid[y][x] ? f[opposite[q]][y][x] : relaxed;
      }
    }
}

// The cells on the rim are never updated, so they hold the flow far away.
static void stream(void) {
  for (int q = 0; q < 9; q++)
    for (int y = 1; y < NY - 1; y++)
      for (int x = 1; x < NX - 1; x++)
        f[q][y][x] = collided[q][y - cy[q]][x - cx[q]];
}

// Fills `speed`, and returns its largest value.
static float measure(void) {
  float fastest = 0;
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++) {
      Flow here = flow_at(y, x);
      speed[y][x] = solid[y][x] ? 0 : sqrtf(here.ux * here.ux + here.uy * here.uy);
      fastest = fmaxf(fastest, speed[y][x]);
    }
  return fastest;
}

int main(int argc, char **argv) {
  const int steps = argc > 1 ? atoi(argv[1]) : 4000;
  const float inflow = 0.12f, radius = NY / 9.0f, reynolds = 90;
  const float viscosity = inflow * 2 * radius / reynolds;
  const float omega = 1 / (3 * viscosity + 0.5f);
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++) {
      solid[y][x] = hypotf(x - NX / 6, y - NY / 2 - 1.3f) < radius;
      for (int q = 0; q < 9; q++)
        f[q][y][x] = equilibrium(q, (Flow){1, solid[y][x] ? 0 : inflow, 0});
    }

#pragma stencil name(cylinder)
  for (int t = 1; t <= steps; t++) {
    collide(omega);
    stream();
    if (t % 100 == 0)
      printf("step %d: top speed %.3f\n", t, measure());
  }

  FILE *out = fopen("cylinder.txt", "w");
  if (!out) {
    perror("cylinder.txt");
    return 1;
  }
  for (int y = 0; y < NY; y++)
    for (int x = 0; x < NX; x++)
      fprintf(out, "%.4f%c", speed[y][x], x < NX - 1 ? ' ' : '\n');
  return fclose(out) != 0;
}
