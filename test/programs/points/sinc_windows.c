// Windows in the styles of seismic codes: bounds and weights kept with each point, a
// window cut off at the edges, and corners written out. Traces are taken at every other
// step, and the shot is chosen at run time.
#include <math.h>
#include <stdio.h>

#ifndef NX
#define NX 9
#define NY 8
#define NZ 20
#define NT 4
#define NREC 5
#endif
#define NSHOT 3
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct sinc {
  int n, ix, iy, iz, first[3], count[3];
  float wx[5], wy[5], wz[5];
};
static struct sinc receivers[NREC];
static float a[NX][NY][NZ], b[NX][NY][NZ], vel[NX][NY][NZ];
static float wavelet[NT], trace[NT][NREC], corner[NT][NREC], at[NSHOT][2][3], part[NREC];

static void shoot(int shot) {
  float (*u)[NY][NZ] = a, (*v)[NY][NZ] = b, (*spare)[NY][NZ];
#pragma stencil
  for (int t = 0; t < NT; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          v[i][j][k] = u[i][j][k] - v[i][j][k] +
                       vel[i][j][k] * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                                       u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]);
    for (int s = 0; s < 2; s++) {
      const float *p = at[shot][s];
      const int i0 = (int)p[0], j0 = (int)p[1], k0 = (int)p[2];
      for (int i = MAX(i0 - 1, 0); i < MIN(i0 + 3, NX); i++)
        for (int j = MAX(j0 - 1, 0); j < MIN(j0 + 3, NY); j++)
          for (int k = k0 - 1; k <= k0 + 2; k++)
            v[i][j][k] += wavelet[t] * vel[i][j][k] *
                          expf(-fabsf(i - p[0]) - fabsf(j - p[1]) - fabsf(k - p[2]));
    }
    if (t % 2 == 1)
      for (int r = 0; r < receivers[0].n; r++) {
        const struct sinc *c = &receivers[r];
        trace[t][r] = 0;
        for (int x = c->first[0]; x < c->first[0] + c->count[0]; x++)
          for (int y = c->first[1]; y < c->first[1] + c->count[1]; y++)
            for (int z = c->first[2]; z < c->first[2] + c->count[2]; z++)
              trace[t][r] += v[c->ix + x - 2][c->iy + y - 2][c->iz + z - 2] * c->wx[x] *
                             c->wy[y] * c->wz[z];
      }
    for (int r = 0; r < NREC; r++) {
      const int i = receivers[r].ix, j = receivers[r].iy, k = receivers[r].iz;
      corner[t][r] = part[r] * (u[i][j][k] + u[i + 1][j][k]) -
                     (1 - part[r]) * (u[i][j + 1][k] + u[i + 1][j + 1][k + 1]);
    }
    spare = u, u = v, v = spare;
  }
}

int main(int argc, char **argv) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      for (int k = 0; k < NZ; k++) {
        a[i][j][k] = (i * 5 + j * j + 3 * k) % 13 / 7.0f;
        vel[i][j][k] = 0.1f + 0.002f * ((i + 2 * j + k) % 20);
      }
  for (int s = 0; s < 2; s++)
    at[1][s][0] = 0.4f + 2 * s, at[1][s][1] = NY - 1.3f - s, at[1][s][2] = 4.6f;
  for (int r = 0; r < NREC; r++) {
    struct sinc *c = &receivers[r];
    c->n = NREC, c->ix = 2 + r % (NX - 4), c->iy = 2 + 3 * r % (NY - 4), c->iz = 3 + r % 2;
    for (int d = 0; d < 3; d++) // some lie on a line of the grid
      c->first[d] = (r + d) % 3 ? r % 2 : 2, c->count[d] = (r + d) % 3 ? 4 : 1;
    for (int n = 0; n < 5; n++)
      c->wx[n] = cosf(n - 2.2f), c->wy[n] = cosf(n - 1.7f + r), c->wz[n] = 0.2f * n;
    part[r] = 0.15f * (r % 7);
  }
  for (int t = 0; t < NT; t++)
    wavelet[t] = 20 * sinf(t + 0.5f);
  shoot(argc);
  for (int t = 0; t < NT; t++)
    for (int r = 0; r < NREC; r++)
      printf("%.9g %.9g\n", trace[t][r], corner[t][r]);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g %.9g\n", a[i][j][4], b[i][j][5]);
}
