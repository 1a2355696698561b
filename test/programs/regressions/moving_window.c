// A window round a place that wraps, through a pointer. The remainder could be
// negative, but the array before 'u' is none of its business.
#include <stdio.h>

enum { N = 6, POINTS = 3, STEPS = 2 };

static void sample(float (*v)[N], float (*u)[N], int *at, float *samples) {
#pragma stencil
  for (int t = 0; t < STEPS; t++) {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        v[i][j] = u[i][j] *= 0.9f;
    for (int s = 0; s < POINTS; s++)
      for (int di = 0; di < 2; di++)
        samples[s] += u[(at[s] + t) % (N - 1) + di][2];
  }
}

int main(void) {
  static float both[2][N][N], samples[POINTS];
  int at[POINTS] = {0, 4, 2};
  for (int p = 0; p < N * N; p++)
    both[1][p / N][p % N] = 1 + 0.1f * p;
  sample(both[0], both[1], at, samples);
  for (int s = 0; s < POINTS; s++)
    printf("%g\n", samples[s]);
}
