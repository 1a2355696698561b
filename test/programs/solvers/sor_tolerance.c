// Red-black successive over-relaxation in 2-D, run until the largest correction
// is under a tolerance. The correction of each sweep is kept as a history.
#include <math.h>
#include <stdio.h>

#define ROWS 13
#define COLS 16
#define MOST 60

static float u[ROWS][COLS], f[ROWS][COLS], history[MOST];

static int relax(float omega, float tolerance) {
  int sweep, colour, i, j;
  float correction, largest;
#pragma stencil name(sor)
  for (sweep = 0; sweep < MOST; sweep++) {
    largest = 0;
    for (colour = 0; colour < 2; colour++)
      for (i = 1; i < ROWS - 1; i++)
        for (j = 1 + (i + colour) % 2; j < COLS - 1; j += 2) {
          correction = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] +
                                u[i][j + 1] - f[i][j]) -
                       u[i][j];
          u[i][j] += omega * correction;
          if (fabsf(correction) > largest)
            largest = fabsf(correction);
        }
    history[sweep] = largest;
    if (largest < tolerance)
      break;
  }
  return sweep;
}

int main(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLS; j++) {
      u[i][j] = (5 * i * i + 3 * j * j + i * j) % 29 / 14.0f - 1;
      f[i][j] = (i + 7 * j * j) % 13 / 24.0f - 0.25f;
    }
  const int sweeps = relax(1.5f, 0.01f);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLS; j++)
      printf("%.9g\n", u[i][j]);
  for (int sweep = 0; sweep < MOST; sweep++)
    printf("%.9g\n", history[sweep]);
  printf("%d\n", sweeps);
  return 0;
}
