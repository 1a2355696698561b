// Long waves in a closed basin, on a staggered grid.
#ifndef MODEL_H
#define MODEL_H

typedef struct {
  int nx, ny, steps, every;
  double dx, dt;
} Params;

// The height of the surface, the two velocities, and the depth at rest.
typedef struct {
  double *h, *u, *v, *depth;
} State;

#define AT(p, i, j) ((i) * (p)->ny + (j))

Params read_params(const char *path);
State initial_state(const Params *p);
void write_snapshot(const Params *p, const double *field, int step);

void momentum(const Params *p, State *s);
void continuity(const Params *p, State *s);
double energy(const Params *p, const State *s);

#endif
