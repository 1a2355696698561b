// What the region does with a window's sum: a residual, a misfit, and an injection of
// the residual. Fields are flat, and `gain` has less padding than the others. One more
// source and one more receiver have no list.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef REAL
#define REAL float
#endif
#ifndef NX
#define NX 10
#define NY 9
#define NZ 24
#define NT 4
#define NREC 6
#endif
#define AT(i, j, k) (((i) * NY + (j)) * NZ + (k))
#define INNER(i, j, k) ((((i) - 1) * (NY - 2) + (j) - 1) * NZ + (k))

static REAL at[3 * NREC], observed[NT * NREC], residual[NT * NREC], lone[NT];
static int offset[NREC];

static REAL invert(REAL *restrict u, REAL *restrict v, const REAL *restrict gain, int sx,
                   int sy) {
  REAL misfit = 0;
  int loud = 0;
#pragma stencil
  for (int t = 0; t < NT; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          v[AT(i, j, k)] = u[AT(i, j, k)] - v[AT(i, j, k)] +
                           gain[INNER(i, j, k)] * (u[AT(i - 1, j, k)] + u[AT(i + 1, j, k)] +
                                                   u[AT(i, j - 1, k)] + u[AT(i, j + 1, k)] +
                                                   u[AT(i, j, k - 1)] + u[AT(i, j, k + 1)]);
    for (int a = 0; a < 2; a++)
      for (int b = 0; b < 2; b++)
        v[AT(sx + a, sy + b, 3)] += (t + 1) * (a + 2 * b);
    for (int r = 0; r < NREC; r++) {
      const int i = at[3 * r], j = at[3 * r + 1], k = at[3 * r + 2];
      const REAL f = at[3 * r] - i;
      REAL sample = 0;
      for (int a = -1; a < 2; a++)
        for (int b = 0; b < 2; b++)
          sample += (f - a) / (b + 3) * v[AT(i + a, j + b, k)];
      const REAL error = sample - observed[t * NREC + r];
      residual[t * NREC + r] = error;
      misfit += error * error;
      loud += error > 1;
    }
    for (int r = 0; r < NREC; r++) {
      const int i = at[3 * r], j = at[3 * r + 1], k = at[3 * r + 2];
      for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
          v[AT(i + a, j + b, k)] -= gain[INNER(i + a, j + b, k)] * residual[t * NREC + r];
    }
    for (int r = 0; r < NREC; r++)
      for (int a = 0; a < 2; a++)
        v[offset[r] + AT(a, 0, 0)] *= 1.25f + a;
    REAL sum = 0;
    for (int a = 0; a < 2; a++)
      for (int b = 0; b < 2; b++)
        sum += (a + 1) * v[AT(sx + a + 1, sy - b, 4)];
    lone[t] = sum;
    REAL *spare = u;
    u = v, v = spare;
  }
  return misfit + loud;
}

int main(int argc, char **argv) {
  const size_t n = (size_t)NX * NY * NZ;
  REAL *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v), *gain = calloc(n, sizeof *gain);
  for (size_t i = 0; i < n; i++)
    u[i] = i * 7 % 13 / 7.0, gain[i] = 0.1 + 0.003 * (i % 17);
  for (int r = 0; r < NREC; r++) {
    at[3 * r] = 1.3 + 3 * r % (NX - 3), at[3 * r + 1] = 1.5 + 5 * r % (NY - 3);
    at[3 * r + 2] = 3.2 + r % 2;
    offset[r] = AT(1 + r % (NX - 3), 1 + 2 * r % (NY - 2), 4);
  }
  for (int i = 0; i < NT * NREC; i++)
    observed[i] = sin(i);
  printf("%.12g\n", invert(u, v, gain, 2 + argc, 4));
  for (int i = 0; i < NT * NREC; i++)
    printf("%.12g %.12g\n", residual[i], lone[i % NT]);
  for (size_t i = 4; i < n; i += NZ)
    printf("%.12g %.12g\n", u[i], v[i - 1]);
  free(u), free(v), free(gain);
}
