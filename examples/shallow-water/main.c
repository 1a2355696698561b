#include "model.h"

#include <stdio.h>

int main(int argc, char **argv) {
  Params p = read_params(argc > 1 ? argv[1] : "input.txt");
  State s = initial_state(&p);
  double time = 0;

#pragma stencil name(basin)
  for (int n = 1; n <= p.steps; n++) {
    momentum(&p, &s);
    continuity(&p, &s);
    time += p.dt;
    if (n % p.every == 0) {
      printf("t = %.0f s, energy %.3e\n", time, energy(&p, &s));
      write_snapshot(&p, s.h, n);
    }
  }
}
