// Solves Poisson's equation in a cube by multigrid V-cycles, and compares the
// answer with the exact one. -DLEVELS=8 gives 257 points along each side.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef LEVELS
#define LEVELS 4
#endif

// The solution, the right-hand side times h squared, and the residual.
typedef struct {
  float *u, *f, *r;
} Level;

// Level 0 is the coarsest, with one unknown.
static Level grids[LEVELS];
static int side(int level) { return (2 << level) + 1; }

#define AT(a, n, i, j, k) (a)[((i) * (n) + (j)) * (n) + (k)]
#define INTERIOR(n)                 \
  for (int i = 1; i < (n) - 1; i++)   \
    for (int j = 1; j < (n) - 1; j++) \
      for (int k = 1; k < (n) - 1; k++)

static void find_residual(Level *g, int n) {
  INTERIOR(n)
    AT(g->r, n, i, j, k) = AT(g->f, n, i, j, k) - 6 * AT(g->u, n, i, j, k) +
                           AT(g->u, n, i - 1, j, k) + AT(g->u, n, i + 1, j, k) +
                           AT(g->u, n, i, j - 1, k) + AT(g->u, n, i, j + 1, k) +
                           AT(g->u, n, i, j, k - 1) + AT(g->u, n, i, j, k + 1);
}

// Jacobi's method, damped by 6/7.
static void smooth(Level *g, int n) {
  for (int sweep = 0; sweep < 3; sweep++) {
    find_residual(g, n);
    INTERIOR(n)
      AT(g->u, n, i, j, k) += AT(g->r, n, i, j, k) / 7;
  }
}

static void v_cycle(int level) {
  Level *fine = &grids[level];
  int n = side(level);
  smooth(fine, n);
  if (level == 0)
    return;

  // Restrict the residual by full weighting. Doubling h gives a factor of 4.
  Level *coarse = &grids[level - 1];
  int m = side(level - 1);
  find_residual(fine, n);
  INTERIOR(m) {
    float sum = 0;
    for (int a = -1; a <= 1; a++)
      for (int b = -1; b <= 1; b++)
        for (int c = -1; c <= 1; c++)
          sum += (2 - abs(a)) * (2 - abs(b)) * (2 - abs(c)) *
                 AT(fine->r, n, 2 * i + a, 2 * j + b, 2 * k + c);
    AT(coarse->f, m, i, j, k) = 4 * sum / 64;
    AT(coarse->u, m, i, j, k) = 0;
  }

  v_cycle(level - 1);

  // Add the correction, interpolated linearly along each axis.
  INTERIOR(n) {
    float sum = 0;
    for (int a = 0; a <= 1; a++)
      for (int b = 0; b <= 1; b++)
        for (int c = 0; c <= 1; c++)
          sum += AT(coarse->u, m, (i + a) / 2, (j + b) / 2, (k + c) / 2);
    AT(fine->u, n, i, j, k) += sum / 8;
  }
  smooth(fine, n);
}

// How the exact solution varies along one axis.
static float bump(int i, int n) { return sinf(3.14159265f * i / (n - 1)); }

int main(void) {
  for (int level = 0; level < LEVELS; level++) {
    size_t n = side(level);
    grids[level] = (Level){calloc(n * n * n, sizeof(float)), calloc(n * n * n, sizeof(float)),
                           calloc(n * n * n, sizeof(float))};
  }
  Level *top = &grids[LEVELS - 1];
  const int n = (1 << LEVELS) + 1;
  const float scale = 3 * powf(3.14159265f / (n - 1), 2);
  INTERIOR(n)
    AT(top->f, n, i, j, k) = scale * bump(i, n) * bump(j, n) * bump(k, n);

#pragma stencil name(multigrid)
  for (int cycle = 1; cycle <= 20; cycle++) {
    v_cycle(LEVELS - 1);
    find_residual(top, n);
    float largest = 0;
    INTERIOR(n)
      largest = fmaxf(largest, fabsf(AT(top->r, n, i, j, k)));
    printf("cycle %d: residual %.1e\n", cycle, largest);
    if (largest < 1e-4f)
      break;
  }

  float error = 0;
  INTERIOR(n)
    error = fmaxf(error, fabsf(AT(top->u, n, i, j, k) - bump(i, n) * bump(j, n) * bump(k, n)));
  printf("the largest error is %.4f\n", error);
}
