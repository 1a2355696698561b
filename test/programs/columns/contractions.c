// Products of small matrices at every point, in several spellings.
#include <stdio.h>

enum { NX = 5, NY = 4, M = 3, K = 5, N = 14, LONG = 70 };
static float a[NX][NY][M][K], b[NX][NY][K][N], c[NX][NY][M][N], d[NX][NY][M][N];
static float x[NX][NY][LONG], y[NX][NY][N], z[NX][NY][2];
static float wide[2][LONG], square[N][N];
static int p[NX][NY][N], q[NX][NY][N], counts[N][N];

static void fill(float *values, int count, unsigned seed) {
  for (int n = 0; n < count; ++n) {
    seed = seed * 1664525u + 1013904223u;
    values[n] = (float)(seed >> 20) / 3000.0f - 0.6f;
  }
}

static void print(const float *values, int count) {
  for (int n = 0; n < count; ++n)
    printf("%.9g\n", values[n]);
}

#define EACH(f, array, ...) f((float *)array, sizeof array / sizeof(float), ##__VA_ARGS__)

int main(void) {
  EACH(fill, a, 1), EACH(fill, b, 2), EACH(fill, c, 3), EACH(fill, x, 4);
  EACH(fill, y, 5), EACH(fill, wide, 6), EACH(fill, square, 7);
  for (int n = 0; n < NX * NY * N; ++n)
    ((int *)p)[n] = n * n % 17 - 8;
  for (int n = 0; n < N * N; ++n)
    ((int *)counts)[n] = n * 7 % 11 - 5;

#pragma stencil
  for (int t = 0; t < 2; ++t)
    for (int i = 1; i < NX; ++i)
      for (int j = 0; j < NY; ++j) {
        // The terms outermost, with a factor in a variable.
        for (int k = 0; k < K; ++k)
          for (int m = 0; m < M; ++m) {
            const float factor = a[i][j][m][k];
            for (int n = 0; n < N; ++n)
              c[i][j][m][n] += factor * b[i - 1][j][k][n];
          }
        // Summed backwards in a variable, and scaled.
        for (int n = 0; n < N; ++n)
          for (int m = 0; m < M; ++m) {
            float sum = 0;
            for (int k = K - 1; k >= 0; --k)
              sum = b[i][j][k][n] * a[i][j][m][k] + sum;
            d[i][j][m][n] = 0.5f * sum - d[i][j][m][n];
          }
        // Two long sums.
        for (int row = 0; row < 2; ++row)
          for (int l = 0; l < LONG; ++l)
            z[i][j][row] -= wide[row][l] * x[i][j][l];
        // A transposed matrix, through a copy of the vector.
        float old[N];
        for (int n = 0; n < N; ++n)
          old[n] = y[i][j][n];
        for (int n = 0; n < N; ++n)
          for (int l = 0; l < N; ++l)
            y[i][j][n] += 0.1f * square[l][n] * old[l];
        // Integers, and a triangle that reads what it has written.
        for (int n = 0; n < N; ++n)
          for (int l = 0; l < N; ++l)
            q[i][j][n] += counts[n][l] * p[i][j][l];
        for (int n = 1; n < N; ++n)
          for (int l = 0; l < n; ++l)
            y[i][j][n] += square[n][l] * y[i][j][l];
      }

  EACH(print, c), EACH(print, d), EACH(print, y), EACH(print, z);
  for (int n = 0; n < NX * NY * N; ++n)
    printf("%d\n", ((int *)q)[n]);
}
