// V-cycles on vertices in 2-D, down to one unknown. All levels of all fields
// lie in one buffer, at offsets that the loops over the levels work out.
#include <stdio.h>

#ifndef LEVELS
#define LEVELS 4
#endif
#ifndef STEPS
#define STEPS 2
#endif
enum { N = 1 << LEVELS };

static float pool[7 * (N + 1) * (N + 1)];

static void relax(float *to, const float *from, const float *f, int n) {
  int w = n + 1;
  for (int i = 1; i < n; ++i)
    for (int j = 1; j < n; ++j) {
      int p = i * w + j;
      to[p] = 0.2f * (from[p] + from[p - w] + from[p + w] + from[p - 1] +
                      from[p + 1] + f[p]);
    }
}

static void restrictResidual(float *coarseF, float *coarseU, const float *u,
                             const float *f, int n) {
  int w = n + 1, cw = n / 2 + 1;
  for (int i = 1; i < n / 2; ++i)
    for (int j = 1; j < n / 2; ++j) {
      int p = 2 * i * w + 2 * j;
      coarseF[i * cw + j] =
          2 * (f[p] - 4 * u[p] + u[p - w] + u[p + w] + u[p - 1] + u[p + 1]);
      coarseU[i * cw + j] = 0;
    }
}

static void interpolate(float *u, const float *e, int n) {
  int w = n + 1, cw = n / 2 + 1;
  for (int i = 1; i < n; ++i)
    for (int j = 1; j < n; ++j) {
      const float *below = e + i / 2 * cw, *above = e + (i + 1) / 2 * cw;
      u[i * w + j] += 0.25f * (below[j / 2] + below[(j + 1) / 2] +
                               above[j / 2] + above[(j + 1) / 2]);
    }
}

static int points(int n) { return (n + 1) * (n + 1); }

int main(void) {
  for (int p = 0; p < points(N); ++p)
    pool[2 * points(N) + p] = (float)(p % 1000 * (p % 1000) % 29) / 28;
#pragma stencil
  for (int step = 0; step < STEPS; ++step) {
    float *u = pool;
    int n = N;
    for (; n > 2; n /= 2) {
      float *next = u + points(n), *f = next + points(n), *e = f + points(n);
      relax(next, u, f, n);
      restrictResidual(e + 2 * points(n / 2), e, next, f, n);
      u = e;
    }
    u[4] = 0.25f * u[2 * points(2) + 4];
    while (n < N) {
      n *= 2;
      const float *e = u;
      u -= 3 * points(n);
      interpolate(u + points(n), e, n);
      relax(u, u + points(n), u + 2 * points(n), n);
    }
  }
  for (int p = 0; p < 7 * points(N); ++p)
    printf("%.7g\n", pool[p]);
}
