// A periodic line that is too long for one row of a small fabric.
// flags: --fabric=5x4
#include <stdio.h>

#ifndef N
#define N 1500
#endif
#ifndef STEPS
#define STEPS 3
#endif

static float advance(float *u, float *v, float *half, int probe) {
  float energy = 0;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 0; i < N; ++i)
      v[i] = 0.5f * u[i] + 0.3f * u[(i + N - 1) % N] + 0.2f * u[(i + 1) % N];
    for (int i = 0; i < N / 2; ++i)
      half[i] = v[2 * i] - v[2 * i + 1];
    for (int i = 0; i < N; ++i) {
      u[i] = 0.8f * v[i] + 0.1f * v[N - 1 - i] + 0.05f * half[i / 2] +
             0.05f * v[probe];
      energy += u[i] * u[i];
    }
  }
  return energy;
}

static float u[N], v[N], half[N / 2];

int main(void) {
  for (int i = 0; i < N; ++i)
    u[i] = (float)(i % 1000 * (i % 1000) % 101) / 100;
  printf("%.7g\n", advance(u, v, half, 2 * (N / 5)));
  for (int i = 0; i < N; ++i)
    printf("%.7g\n", u[i]);
}
