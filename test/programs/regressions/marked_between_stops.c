// The host runs all of the guard, and the marked loop may still compute.
#include <stdio.h>

float u[6][6], v[6][6];

static void damp_row(int t) {
#pragma stencil host
  for (int j = t; j < 6; j++)
    u[3][j] = 0.5f * u[3][j] - 0.25f;
}

int main(void) {
  for (int p = 0; p < 36; p++)
    u[p / 6][p % 6] = v[p / 6][p % 6] = p;
#pragma stencil
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        u[i][j] += v[i][j];
    for (int j = 0; j < 6; j++)
      printf("%g\n", u[2][j]);
    if (t % 2 == 0)
      damp_row(t);
    for (int j = 0; j < 6; j++)
      printf("%g\n", u[3][j]);
  }
}
