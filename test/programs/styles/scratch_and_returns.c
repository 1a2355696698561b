// A kernel function that allocates its own scratch array, returns early, and
// calls helpers that return early too. It also runs for zero steps.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NX = 9, NY = 14 };
enum limiter { NONE, MINMOD, HALVED };

static int inside(int i, int n) {
  if (i < 0)
    return 0;
  if (i >= n)
    return n - 1;
  return i;
}

static float limit(enum limiter kind, float left, float right) {
  switch (kind) {
  case NONE:
    return left + right;
  case HALVED:
    left *= 0.5f;
    // fall through
  default:
    break;
  }
  if (left * right <= 0)
    return 0;
  return fabsf(left) < fabsf(right) ? left : right;
}

[[stencil::kernel]] static float decay(float u[][NY], enum limiter kind,
                                       int steps, float tolerance) {
  float(*next)[NY] = malloc(NX * sizeof *next);
  float change = 2;
  for (int t = 0; t < steps; t++) {
    change = 0;
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++) {
        next[i][j] = 0.7f * u[i][j] +
                     0.1f * limit(kind, u[inside(i + 1, NX)][j] - u[i][j],
                                  u[i][j] - u[i][inside(j - 1, NY)]);
        change = fmaxf(change, fabsf(next[i][j] - u[i][j]));
      }
    memcpy(u, next, NX * sizeof *next);
    if (change < tolerance) {
      free(next);
      return -change;
    }
  }
  free(next);
  return change;
}

int main(void) {
  static float u[NX][NY];
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      u[i][j] = (19 * i * i + 11 * j * j + i * j) % 47 / 23.0f - 1;
  printf("%.9g\n", decay(u, NONE, 0, 0.5f));
  printf("%.9g\n", decay(u, HALVED, 2, 0.01f));
  printf("%.9g\n", decay(u, MINMOD, 50, 0.1f));
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g\n", u[i][j]);
  return 0;
}
