// A window round a listed place, in an array whose first extent is not declared.
#include <stdio.h>

enum { N = 8, POINTS = 5 };

static void sample(float (*u)[N], int (*at)[2], float *samples) {
#pragma stencil
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        u[i][j] *= 0.9f;
    for (int s = 0; s < POINTS; s++)
      for (int di = 0; di < 2; di++)
        for (int dj = 0; dj < 2; dj++)
          if (at[s][0] + di < N && at[s][1] + dj < N)
            samples[s] += u[at[s][0] + di][at[s][1] + dj];
  }
}

int main(void) {
  static float u[N][N], samples[POINTS];
  int at[POINTS][2] = {{0, 0}, {7, 7}, {3, 7}, {7, 2}, {4, 4}};
  for (int p = 0; p < N * N; p++)
    u[p / N][p % N] = 1 + 0.1f * p;
  sample(u, at, samples);
  for (int s = 0; s < POINTS; s++)
    printf("%g\n", samples[s]);
}
