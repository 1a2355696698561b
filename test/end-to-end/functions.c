// The functions that CSL lacks stay within 5e-6 of the C library's, relative to
// each value, and agree with it on zeros, infinities and NaNs.
// RUN: stencil-translate %s -o %t --fabric=8x8
// RUN: clang %t/functions.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: %t/run
#include <math.h>
#include <stdio.h>

static const float sizes[] = {0,     1e-30f, 1e-7f, 3e-4f, 0.1f,  0.49f, 0.659f,   0.999f,
                              1,     1.001f, 2.5f,  8.9f,  9.1f,  27,    89.2f,    2e4f,
                              1e19f, 3e38f,  0.3f,  4,     1e-3f, 55,    INFINITY, NAN};
enum { N = 2 * sizeof sizes / sizeof *sizes };

#define FUNCTIONS(F)                                                           \
  F(0, sinhf(x)) F(1, coshf(x)) F(2, asinhf(x)) F(3, acoshf(x))                \
  F(4, atanhf(x)) F(5, asinf(x)) F(6, acosf(x)) F(7, atanf(x))                 \
  F(8, atan2f(x, y)) F(9, cbrtf(x)) F(10, fmodf(x, y)) F(11, erff(x))          \
  F(12, erfcf(x)) F(13, expm1f(x)) F(14, log1pf(x))

static float xs[N][N], ys[N][N], results[N][N][15];
static int failures;

static void check(const char *call, float x, float y, float got, float want) {
  // What underflows to a denormal has few digits to agree in.
  if (got == want || (isnan(got) && isnan(want)) ||
      (isfinite(want) && fabsf(got - want) <= 5e-6f * fabsf(want) + 1e-37f))
    return;
  printf("%s at %g, %g is %.9g, not %.9g\n", call, x, y, got, want);
  ++failures;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      xs[i][j] = ys[j][i] = i % 2 ? -sizes[i / 2] : sizes[i / 2];
#pragma stencil
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float x = xs[i][j], y = ys[i][j];
#define STORE(n, call) results[i][j][n] = call;
      FUNCTIONS(STORE)
    }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float x = xs[i][j], y = ys[i][j];
#define COMPARE(n, call) check(#call, x, y, results[i][j][n], call);
      FUNCTIONS(COMPARE)
    }
  return failures != 0;
}
