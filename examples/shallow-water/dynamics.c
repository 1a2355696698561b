#include "model.h"

#include <math.h>

static const double gravity = 9.81, drag = 2.5e-3;

// No water crosses the walls, so the velocities there stay 0.
void momentum(const Params *p, State *s) {
  for (int i = 1; i < p->nx - 1; i++)
    for (int j = 1; j < p->ny - 1; j++) {
      int c = AT(p, i, j);
      double friction = drag * sqrt(s->u[c] * s->u[c] + s->v[c] * s->v[c]) / s->depth[c];
      double pull = gravity / p->dx;
      if (i < p->nx - 2)
        s->u[c] -= p->dt * (pull * (s->h[AT(p, i + 1, j)] - s->h[c]) + friction * s->u[c]);
      if (j < p->ny - 2)
        s->v[c] -= p->dt * (pull * (s->h[AT(p, i, j + 1)] - s->h[c]) + friction * s->v[c]);
    }
}

void continuity(const Params *p, State *s) {
  for (int i = 1; i < p->nx - 1; i++)
    for (int j = 1; j < p->ny - 1; j++) {
      int c = AT(p, i, j), west = AT(p, i - 1, j), south = AT(p, i, j - 1);
      double outflow = s->depth[c] * (s->u[c] + s->v[c]) - s->depth[west] * s->u[west] -
                       s->depth[south] * s->v[south];
      s->h[c] -= p->dt / p->dx * outflow;
    }
}

double energy(const Params *p, const State *s) {
  double sum = 0;
  for (int i = 1; i < p->nx - 1; i++)
    for (int j = 1; j < p->ny - 1; j++) {
      int c = AT(p, i, j);
      sum += gravity * s->h[c] * s->h[c] + s->depth[c] * (s->u[c] * s->u[c] + s->v[c] * s->v[c]);
    }
  return sum / 2 * p->dx * p->dx;
}
