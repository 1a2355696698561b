// V-cycles on vertices in 2-D, down to one unknown. The levels are an array of
// structs, with full weighting and bilinear interpolation. With RECURSE, the
// cycle is a recursive function.
// flags: --bind=levels[0].n=16 --bind=levels[1].n=8 --bind=levels[2].n=4 --bind=levels[3].n=2
#include <stdio.h>
#include <stdlib.h>

#define LEVELS 4
#ifndef STEPS
#define STEPS 2
#endif

typedef struct {
  int n;
  float *u, *f, *r;
} Level;

#define AT(a, i, j) a[(i) * (n + 1) + (j)]

static void smooth(Level *level) {
  int n = level->n;
  float *u = level->u;
  for (int colour = 0; colour < 2; ++colour)
    for (int i = 1; i < n; ++i)
      for (int j = 1; j < n; ++j)
        if ((i + j) % 2 == colour)
          AT(u, i, j) =
              0.25f * (AT(level->f, i, j) + AT(u, i - 1, j) + AT(u, i + 1, j) +
                       AT(u, i, j - 1) + AT(u, i, j + 1));
}

static void descend(Level *fine, Level *coarse) {
  int n = fine->n, m = coarse->n;
  float *u = fine->u, *r = fine->r;
  for (int i = 1; i < n; ++i)
    for (int j = 1; j < n; ++j)
      AT(r, i, j) = AT(fine->f, i, j) - 4 * AT(u, i, j) + AT(u, i - 1, j) +
                    AT(u, i + 1, j) + AT(u, i, j - 1) + AT(u, i, j + 1);
  for (int i = 1; i < m; ++i)
    for (int j = 1; j < m; ++j) {
      float sum = 0;
      for (int a = -1; a <= 1; ++a)
        for (int b = -1; b <= 1; ++b)
          sum += AT(r, 2 * i + a, 2 * j + b) / ((1 + a * a) * (1 + b * b));
      coarse->f[i * (m + 1) + j] = sum;
      coarse->u[i * (m + 1) + j] = 0;
    }
}

static void ascend(Level *fine, Level *coarse) {
  int n = fine->n, m = coarse->n;
  float *u = fine->u;
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < m; ++j) {
      const float *e = coarse->u + i * (m + 1) + j;
      AT(u, 2 * i, 2 * j) += e[0];
      AT(u, 2 * i, 2 * j + 1) += 0.5f * (e[0] + e[1]);
      AT(u, 2 * i + 1, 2 * j) += 0.5f * (e[0] + e[m + 1]);
      AT(u, 2 * i + 1, 2 * j + 1) +=
          0.25f * (e[0] + e[1] + e[m + 1] + e[m + 2]);
    }
}

static Level levels[LEVELS];

static void recurse(int l) {
  smooth(&levels[l]);
  if (l == LEVELS - 1)
    return;
  descend(&levels[l], &levels[l + 1]);
  recurse(l + 1);
  ascend(&levels[l], &levels[l + 1]);
  smooth(&levels[l]);
}

int main(void) {
  for (int l = 0; l < LEVELS; ++l) {
    int n = levels[l].n = 1 << (LEVELS - l);
    size_t points = (n + 1) * (n + 1);
    levels[l].u = calloc(points, sizeof(float));
    levels[l].f = calloc(points, sizeof(float));
    levels[l].r = calloc(points, sizeof(float));
  }
  int points = (levels[0].n + 1) * (levels[0].n + 1);
  for (int p = 0; p < points; ++p)
    levels[0].f[p] = (float)(p * p % 29) / 28;
#pragma stencil
  for (int step = 0; step < STEPS; ++step) {
#ifdef RECURSE
    recurse(0);
#else
    for (int l = 0; l < LEVELS - 1; ++l) {
      smooth(&levels[l]);
      descend(&levels[l], &levels[l + 1]);
    }
    smooth(&levels[LEVELS - 1]);
    for (int l = LEVELS - 2; l >= 0; --l) {
      ascend(&levels[l], &levels[l + 1]);
      smooth(&levels[l]);
    }
#endif
  }
  for (int p = 0; p < points; ++p)
    printf("%.7g\n", levels[0].u[p]);
}
