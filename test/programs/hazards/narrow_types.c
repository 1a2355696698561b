// Every type of 16 bits or fewer crosses between PEs.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { N = 9, M = 13 };
static int8_t c[N][M];
static uint8_t u[N][M];
static int16_t s[N][M];
static uint16_t w[N][M];
static bool odd[N][M];
static _Float16 h[N][M], g[N][M];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      c[i][j] = u[i][j] = s[i][j] = w[i][j] = (i * 7919 + j * 10477) * (i + j + 3);
      odd[i][j] = (i * j + i) % 3 == 1;
      h[i][j] = (i * 5 + j * j) % 16 - 8;
    }
#pragma stencil
  for (int t = 0; t < 2; t++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++) {
        s[i][j] = c[i - 1][j] * u[i][j + 1] - (w[i + 1][j - 1] >> 3);
        g[i][j] = h[i - 1][j] + h[i][j + 1];
      }
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++) {
        c[i][j] = odd[i + 1][j] ? s[i][j - 1] / 7 : s[i - 1][j] % 5;
        u[i][j] += c[i][j] < 0;
        w[i][j] = s[i + 1][j];
        h[i][j] = g[i + 1][j] - g[i][j];
      }
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        odd[i][j] = u[i][j] > 127;
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      printf("%d\n%d\n%d\n%d\n%d\n%g\n", c[i][j], u[i][j], s[i][j], w[i][j],
             odd[i][j], (double)h[i][j]);
}
