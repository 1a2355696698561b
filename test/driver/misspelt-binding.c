// RUN: stencil-translate %s -o %t --bind nx=8 --bind 'grid->ny=8' --bind mode=1 --bind rnak=2 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not=warning:
// CHECK: warning: '--bind rnak=2' has no effect: no region uses an integer named 'rnak'

struct Grid { int nx, ny; };

void halve(struct Grid *grid, float *u, int mode, int rank) {
#pragma stencil
  for (int i = 0; i < grid->nx; i++)
    for (int j = 0; j < grid->ny; j++)
      u[i * grid->ny + j] *= mode && rank == 2 ? 0.5f : 2.0f;
}
