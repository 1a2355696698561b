// A remainder of data must not make an array seem to reach into its neighbours.
#include <stdio.h>

enum { N = 6, POINTS = 5 };

static void feed(float (*u)[N], float (*v)[N], float *table, int (*zone)[N],
                 int (*at)[2]) {
#pragma stencil
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        u[i][j] *= 0.9f;
        v[i][j] += u[i][j] * table[zone[i][j] % 4];
      }
    for (int s = 0; s < POINTS; s++) {
      int i = (at[s][0] + t) % N, j = at[s][1];
      for (int di = 0; di < 2; di++)
        if (i + di < N)
          u[i + di][j] += 0.5f;
    }
  }
}

int main(void) {
  static struct {
    float u[N][N], v[N][N], table[4];
  } all = {.table = {0.5f, 1.5f, 2.5f, 3.5f}};
  int zone[N][N], at[POINTS][2] = {{0, 0}, {5, 5}, {3, 1}, {4, 2}, {4, 4}};
  for (int p = 0; p < N * N; p++)
    zone[p / N][p % N] = p, all.u[p / N][p % N] = 1 + 0.1f * p;
  feed(all.u, all.v, all.table, zone, at);
  for (int p = 0; p < N * N; p++)
    printf("%g %g\n", all.u[p / N][p % N], all.v[p / N][p % N]);
}
