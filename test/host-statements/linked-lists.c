// The host walks a linked list. One that holds sweeps is refused.
// RUN: %compare %s --seeds=1
// RUN: not stencil-translate %s -o %t -- -DSWEEPS 2>&1 | FileCheck %s
#include <stdio.h>

struct Probe {
  float weight;
  int i;
  struct Probe *next;
};
static float u[8][8];

static void show(const struct Probe *probe) {
  // CHECK: error: this loop follows pointers until one is null
  for (; probe; probe = probe->next) {
    printf("%g\n", probe->weight * u[probe->i][2]);
#ifdef SWEEPS
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 8; j++)
        u[i][j] *= probe->i;
#endif
  }
}

int main(void) {
  struct Probe last = {2, 6}, first = {0.5f, 1, &last};
  struct Probe *probes = &first;
#pragma stencil
  for (int t = 0; t < 2; t++) {
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 8; j++)
        u[i][j] += i + j * t;
    show(probes);
  }
}
