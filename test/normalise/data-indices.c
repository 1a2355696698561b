// Indices from data are checked as the kernel runs.
// RUN: stencil-translate %s -o %t --print-after=stencil-place-checks -- 2>&1 | FileCheck %s
// RUN: clang %t/data-indices.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: not %t/run level 2>&1 | FileCheck %s --check-prefix=LEVEL
// RUN: not %t/run wet wet 2>&1 | FileCheck %s --check-prefix=WET
// RUN: %compare %s --seeds 1 --with= --with=--fabric=2x3

// A table that never changes is checked before the time loop.
// CHECK: stencil.require {{.*}} "an index of 'q' is outside 0 to 4"
// CHECK: scf.for %{{.*}} = %c0{{.*}} to %c3

// LEVEL: an index of 'q' is outside 0 to 4
// WET: a subscript of 'h' is outside 0 to 6
#include <stdio.h>

enum { NX = 6, NY = 7, NZ = 5, BINS = 4 };
#define ALL for (int i = 0; i < NX; i++) for (int j = 0; j < NY; j++)
static float cells[NX * NY * NZ], h[NX][NY], out[NX][NY], by_zone[BINS];
static float decay[BINS] = {0.9f, 0.8f, 0.7f, 0.6f};
static int level[NX][NY], zone[NX][NY], wet[NX][NY], counts[BINS];

static void advance(float *q) {
#pragma stencil
  for (int t = 0; t < 3; t++)
    ALL {
      for (int k = 0; k < NZ; k++)
        q[(i * NY + j) * NZ + k] *= decay[zone[i][j]];
      out[i][j] = q[(i * NY + j) * NZ + level[i][j]];
      if (wet[i][j])
        out[i][j] += h[i][j - 1];
      by_zone[zone[i][j]] += out[i][j];
      counts[(int)(h[i][j] * BINS)]++;
    }
}

int main(int count, char **words) {
  for (int n = 0; n < NX * NY * NZ; n++)
    cells[n] = (7 * n * n + 3 * n) % 37 / 18.0f;
  ALL {
    h[i][j] = (i * i + 5 * j) % 16 / 16.0f;
    level[i][j] = (i + j * j) % NZ, zone[i][j] = (3 * i + j) % BINS;
    wet[i][j] = j % 3;
  }
  level[2][3] += count == 2 ? NZ : 0;
  wet[4][0] = count == 3;
  advance(cells);
  ALL printf("%.9g\n", out[i][j]);
  for (int n = 0; n < BINS; n++)
    printf("%.9g %d\n", by_zone[n], counts[n]);
}
