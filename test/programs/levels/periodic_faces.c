// Two periodic fields, with ghost lines that the program copies itself.
#include <stdio.h>

enum { NX = 18, NY = 17 };
static float h[NX + 2][NY + 2], u[NX + 2][NY + 2], next[NX + 2][NY + 2];

static void wrap(float (*field)[NY + 2]) {
  for (int j = 1; j <= NY; ++j) {
    field[0][j] = field[NX][j];
    field[NX + 1][j] = field[1][j];
  }
  for (int i = 0; i <= NX + 1; ++i) {
    field[i][0] = field[i][NY];
    field[i][NY + 1] = field[i][1];
  }
}

int main(void) {
  for (int i = 1; i <= NX; ++i)
    for (int j = 1; j <= NY; ++j)
      h[i][j] = (i * i + 3 * j) % 11, u[i][j] = (i + j * j) % 7;
#pragma stencil
  for (int t = 0; t < 3; ++t) {
    wrap(h);
    wrap(u);
    for (int i = 1; i <= NX; ++i)
      for (int j = 1; j <= NY; ++j)
        next[i][j] = h[i - 1][j - 1] - h[i + 1][j + 1] + u[i - 1][j + 1] - u[i + 1][j - 1];
    for (int i = 1; i <= NX; ++i)
      for (int j = 1; j <= NY; ++j)
        u[i][j] += h[i][j], h[i][j] = next[i][j];
  }
  for (int i = 0; i < NX + 2; ++i)
    for (int j = 0; j < NY + 2; ++j)
      printf("%g %g\n", h[i][j], u[i][j]);
}
