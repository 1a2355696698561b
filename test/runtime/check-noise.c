// STENCIL_CHECK tells rounding noise from a lost term or step.
// RUN: rm -rf %t && mkdir %t && cd %t && stencil-translate %s -o out --fabric=2x2
// RUN: clang out/check-noise.host.c $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: export STENCIL_CHECK=1 && ./a.out
// RUN: stencil-translate %S/Inputs/quiet_point_source.c -o out --fabric=2x2
// RUN: clang out/quiet_point_source.host.c $(pkg-config --cflags --libs stencil-runtime) -lm -o source
// RUN: ./source | count 13
//
// RUN: stencil-translate %s -o lost --fabric=2x2 -- -DLOST=1
// RUN: (set +x; for part in 0 1 2 3 4; do \
// RUN:   not env STENCIL_KERNEL_DIR=lost ./a.out $part || exit; done) 2>&1 | FileCheck %s
// CHECK:      kernel 'quiet': STENCIL_CHECK: p[
// CHECK-NEXT: kernel 'converge': STENCIL_CHECK: {{u|residual}}[
// CHECK-NEXT: kernel 'symmetric': STENCIL_CHECK: curl[
// CHECK-NEXT: kernel 'scales': STENCIL_CHECK: tracer[
// CHECK-NEXT: kernel 'unrelated': STENCIL_CHECK: solid[
#include <math.h>
#include <stdlib.h>

#ifndef LOST
#define LOST 0
#endif
enum { N = 12 };
#define INSIDE for (int i = 1; i < N - 1; i++) for (int j = 1; j < N - 1; j++)

float p[2][N][N], speed[N][N], wavelet[N];
float u[N][N], residual[N][N], worst;
float vx[N][N], vy[N][N], curl[N][N], drift;
float heat[N][N], tracer[N][N], solid[N][N];

// The wave is small beside the speeds, and spans many powers of ten. A step is lost.
void quiet(void) {
#pragma stencil
  for (int t = 0; t < N; t++) {
    if (LOST && t == 7)
      continue;
    INSIDE p[1 - t % 2][i][j] =
        2 * p[t % 2][i][j] - p[1 - t % 2][i][j] +
        1e-9f * speed[i][j] *
            (p[t % 2][i - 1][j] + p[t % 2][i + 1][j] + p[t % 2][i][j - 1] +
             p[t % 2][i][j + 1] - 4 * p[t % 2][i][j]);
    p[1 - t % 2][2][2] += wavelet[t];
  }
}

// The residual ends as noise, and is scaled up. One weak neighbour is lost.
void converge(void) {
#pragma stencil
  for (int t = 0; t < 8; t++) {
    worst = 0;
    INSIDE {
      residual[i][j] = 100 * (0.7f + 0.1f * u[i - 1][j] + 0.1f * u[i + 1][j] +
                              (1 - LOST) * 0.001f * u[i][j + 1] - u[i][j]);
      worst = fmaxf(worst, fabsf(residual[i][j]));
    }
    INSIDE u[i][j] += 0.01f * residual[i][j];
  }
}

// A gradient has no curl, and an odd field sums to nothing. A term is lost.
void symmetric(void) {
#pragma stencil
  INSIDE {
    curl[i][j] = 30 * vy[i + 1][j] - 30 * vx[i][j + 1] - 30 * vy[i - 1][j] +
                 (30 - 0.03f * LOST) * vx[i][j - 1];
    drift += vx[i][j];
  }
}

// A term is lost from a tiny field, beside a large one, flags and a fill value.
void scales(void) {
#pragma stencil
  INSIDE if (solid[i][j] != 1) {
    heat[i][j] += 0.1f;
    tracer[i][j] = 0.9f * tracer[i][j] + (1 - LOST) * 1e-14f * heat[i][j];
  }
}

// A ramp that owes nothing to the large array beside it has the wrong slope.
void unrelated(void) {
#pragma stencil
  INSIDE {
    heat[i][j] = 2 * speed[i][j];
    solid[i][j] = (0.125f - 0.0625f * LOST) * i;
  }
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float x = 0.37f * (i - 5.5f), y = 0.37f * (j - 5.5f);
      speed[i][j] = 2.25e6f + 1e4f * i;
      wavelet[i] = i == 0 ? 1.1f : i == 1 ? -2.2f : i == 2 ? 1.1f : 0;
      u[i][j] = cosf(i + 2 * j);
      vx[i][j] = 1.3f * x + y, vy[i][j] = x + 0.7f * y;
      solid[i][j] = (i + j) % 5 == 0;
      heat[i][j] = 300.1f + i;
      tracer[i][j] = solid[i][j] ? 1e20f : 1.1e-9f * (1 + j);
    }
  void (*parts[])(void) = {quiet, converge, symmetric, scales, unrelated};
  for (int part = 0; part < 5; part++)
    if (argc == 1 || atoi(argv[1]) == part)
      parts[part]();
}
