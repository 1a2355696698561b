// In-place relaxation of Bratu's problem, with a coefficient at each point and
// a relative change that is summed at each step.
#include <math.h>
#include <stdio.h>

#ifndef N
#define N 14
#endif
static float u[N][N], diagonal[N][N];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      u[i][j] = 0.1f + (i * 7 + j * j) % 13 / 13.0f;
      diagonal[i][j] = 4 + (i + j) % 3 / 8.0f;
    }
  float change = 0, h2 = 1.0f / N / N;
#pragma stencil
  for (int t = 0; t < 3; t++) {
    change = 0;
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) {
        float old = u[i][j];
        u[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] + h2 * expf(old)) /
                  diagonal[i][j];
        change += fabsf(1 - old / u[i][j]);
      }
  }
  printf("%.7g\n", change);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      printf("%.7g\n", u[i][j]);
}
