// One program serves every size, and translates each once.
// RUN: rm -rf %t && mkdir %t && cd %t && export XDG_CACHE_HOME=%t/cache STENCIL_CHECK=1
// RUN: stencil-translate %s -o out --bind-at-launch --fabric=2x2
// RUN: clang out/bind-at-launch.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: (./a.out 6 9 2 & ./a.out 6 9 3; wait $!) && STENCIL_REPORT=report ./a.out 7 5 4
// RUN: ls cache/stencil-translate | count 2
// RUN: grep '"pes":[1-4],' report

// An error that depends on the sizes still points at the source.
// RUN: not ./a.out 900 900 1 2>&1 | FileCheck %s
// RUN: ls cache/stencil-translate | count 2
// CHECK: error: kernel 'relax': cannot specialise it for {{.*}}=900
// CHECK: bind-at-launch.c:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}bytes

// RUN: not env XDG_CACHE_HOME=%t/a.out ./a.out 6 9 2 2>&1 | FileCheck %s --check-prefix=CACHE
// CACHE: cannot write the cache in {{.*}}; set XDG_CACHE_HOME
#include <stdlib.h>

static void relax(int rows, int cols, int steps, float *u, float *v) {
#pragma stencil name(relax)
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < rows - 1; i++)
      for (int j = 0; j < cols - 1; j++)
        v[i * cols + j] = 0.5f * u[(i - 1) * cols + j] + u[i * cols + j + 1];
    float *old = u;
    u = v;
    v = old;
  }
}

int main(int argc, char **argv) {
  int rows = atoi(argv[1]), cols = atoi(argv[2]), size = rows * cols;
  float *both = calloc(2 * size, sizeof(float));
  for (int at = 0; at < size; at++)
    both[at] = at % 7;
  relax(rows, cols, atoi(argv[3]), both, both + size);
  free(both);
}
