// Diffusion along a line of N points.
#include <utility>

void diffuse(float *u, float *next, int steps) {
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < N - 1; ++i)
      next[i] = 0.5f * u[i] + 0.25f * (u[i - 1] + u[i + 1]);
    std::swap(u, next);
  }
}
