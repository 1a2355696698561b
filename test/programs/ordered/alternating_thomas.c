// Implicit diffusion in alternating directions. The same two scratch lines serve
// the solves along both axes.
#include <stdio.h>

#ifndef NX
#define NX 12
#define NY 9
#endif
static float u[NX][NY];

static void solve(float *line, int n, int stride, float r, float *upper, float *right) {
  upper[0] = 0;
  right[0] = line[0];
  for (int m = 1; m < n - 1; m++) {
    float pivot = 1 / (1 + 2 * r - r * upper[m - 1]);
    upper[m] = r * pivot;
    right[m] = (line[m * stride] + r * right[m - 1]) * pivot;
  }
  for (int m = n - 2; m > 0; m--)
    line[m * stride] = right[m] + upper[m] * line[(m + 1) * stride];
}

static void diffuse(float r) {
  float upper[NX + NY], right[NX + NY];
#pragma stencil
  for (int step = 0; step < 2; step++) {
    for (int j = 1; j < NY - 1; j++)
      solve(&u[0][j], NX, NY, r, upper, right);
    for (int i = 1; i < NX - 1; i++)
      solve(&u[i][0], NY, 1, r, upper, right);
  }
}

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      u[i][j] = (5 * i * i + 3 * j + i * j * j) % 29 / 14.0f;
  diffuse(0.8f);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g\n", u[i][j]);
}
