#include <stdio.h>

#ifndef N
#define N 8
#endif
static float a[N][N], b[N][N];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] = (float)(i * i + 3 * j);
#pragma stencil name(smooth)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      b[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j + 1];
  printf("%s:%d: b[3][4] = %g\n", __FILE__, __LINE__, b[3][4]);
  return 0;
}
