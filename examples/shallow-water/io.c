#include "model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(const char *what, const char *path) {
  fprintf(stderr, "cannot %s %s\n", what, path);
  exit(1);
}

// The file holds nx, ny, the number of steps, and the steps between snapshots.
Params read_params(const char *path) {
  Params p = {.dx = 1000, .dt = 5};
  FILE *file = fopen(path, "r");
  if (!file || fscanf(file, "%d %d %d %d", &p.nx, &p.ny, &p.steps, &p.every) != 4)
    fail("read", path);
  fclose(file);
  return p;
}

// A hump of water stands over a sloping bed.
State initial_state(const Params *p) {
  size_t n = (size_t)p->nx * p->ny;
  State s = {calloc(n, sizeof(double)), calloc(n, sizeof(double)), calloc(n, sizeof(double)),
             calloc(n, sizeof(double))};
  for (int i = 0; i < p->nx; i++)
    for (int j = 0; j < p->ny; j++) {
      s.depth[AT(p, i, j)] = 500 + 250.0 * i / p->nx;
      s.h[AT(p, i, j)] = exp(-(pow(i - p->nx / 2, 2) + pow(j - p->ny / 2, 2)) / 8);
    }
  return s;
}

void write_snapshot(const Params *p, const double *field, int step) {
  char path[32];
  snprintf(path, sizeof path, "h_%05d.bin", step);
  size_t n = (size_t)p->nx * p->ny;
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(field, sizeof(double), n, file) != n || fclose(file) != 0)
    fail("write", path);
}
