// Flat addresses that mix a point's coordinates with flat offsets, which must not be
// taken for coordinates. One list keeps its weights in local arrays, and uses two sums.
// Another has 64-bit offsets and a misfit in double, and the last goes round an edge.
#include <stdio.h>
#include <stdlib.h>

enum { NX = 8, NY = 7, NZ = 12, NT = 3, NREC = 5 };
#define AT(i, j, k) (((i) * NY + (j)) * NZ + (k))
static int rx[NREC], ry[NREC], rz[NREC], fromShot[NREC], corner[4], across[2];
static size_t offset[NREC];
static float part[NREC], trace[NT][NREC], deep[NT][NREC], tilt[NT][NREC];

static double shoot(float *restrict u, float *restrict v, int sx, int sy) {
  double misfit = 0.5;
#pragma stencil
  for (int t = 0; t < NT; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 0; k < NZ; k++)
          v[AT(i, j, k)] = 0.6f * u[AT(i - 1, j, k)] + 0.5f * u[AT(i, j + 1, k)];
    for (int r = 0; r < NREC; r++)
      for (int c = 0; c < 2; c++)
        v[offset[r] + across[c] * NZ] += part[r] + c;
    for (int r = 0; r < NREC; r++) {
      float sum = v[AT(sx, sy, 0) + fromShot[r]];
      for (int c = 0; c < 4; c++)
        sum += (c + 1) * v[AT(rx[r], ry[r], rz[r]) + corner[c]];
      trace[t][r] = sum;
    }
    for (int r = 0; r < NREC; r++) {
      const float weight[2] = {1 - part[r], part[r]};
      float first = 0, second = 0;
      for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++) {
          first += weight[a] * v[AT(rx[r] + a, ry[r] + 1, NZ - 2 + b)];
          second += weight[b] * u[AT(rx[r] + a, ry[r] + b, 1)];
        }
      deep[t][r] = first * first, tilt[t][r] = first * second;
    }
    for (int r = 0; r < NREC; r++) {
      const float error = v[offset[r]] + v[offset[r] + AT(1, -1, 0)] - part[r];
      misfit += 0.5 * error * error;
    }
    for (int r = 0; r < NREC; r++)
      for (int a = 0; a < 2; a++)
        v[AT(rx[r], (ry[r] + a + 1) % NY, 2)] += part[r];
    float *spare = u;
    u = v, v = spare;
  }
  return misfit;
}

int main(int argc, char **argv) {
  float *u = calloc(AT(NX, 0, 0), sizeof *u), *v = calloc(AT(NX, 0, 0), sizeof *v);
  for (int n = 0; n < AT(NX, 0, 0); n++)
    u[n] = n * 7 % 13 / 7.0f, v[n] = n % 5 / 3.0f;
  for (int r = 0; r < NREC; r++) {
    rx[r] = 1 + r % 3, ry[r] = 1 + r, rz[r] = 2 * r, part[r] = 0.1f + 0.17f * r;
    offset[r] = AT(rx[r], ry[r], rz[r]), fromShot[r] = offset[r] - AT(4, 3, 0);
  }
  for (int c = 0; c < 4; c++)
    corner[c] = AT(c / 2, c % 2, 1), across[c % 2] = -(c % 2);
  printf("%.9g\n", shoot(u, v, 3 + argc, 2 + argc));
  for (int t = 0; t < NT; t++)
    for (int r = 0; r < NREC; r++)
      printf("%.9g %.9g %.9g\n", trace[t][r], deep[t][r], tilt[t][r]);
  free(u), free(v);
}
