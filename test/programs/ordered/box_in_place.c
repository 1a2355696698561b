// A 27-point sweep each way, on columns that are long enough for chunks.
#include <stdio.h>

#ifndef N
#define N 7
#define K 120
#define STEPS 1
#endif
static float u[N][N + 1][K];

static void relax(int i, int j, int k) {
  float sum = 0;
  for (int a = -1; a <= 1; a++)
    for (int b = -1; b <= 1; b++)
      for (int c = -1; c <= 1; c++)
        sum += u[i + a][j + b][k + c];
  u[i][j][k] = sum / 20 - u[i][j][k] / 2;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= N; j++)
      for (int k = 0; k < K; k++)
        u[i][j][k] = (i * 7 + j * j + 3 * k * k) % 13 / 13.0f;
#pragma stencil
  for (int step = 0; step < STEPS; step++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N; j++)
        for (int k = 1; k < K - 1; k++)
          relax(i, j, k);
    for (int i = N - 2; i > 0; i--)
      for (int j = N - 1; j > 0; j--)
        for (int k = K - 2; k > 0; k--)
          relax(i, j, k);
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= N; j++)
      for (int k = 0; k < K; k++)
        printf("%.7g\n", u[i][j][k]);
}
