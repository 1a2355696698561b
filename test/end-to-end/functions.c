// Each maths function stays within 5e-6 of the C library's, relative to each
// value, and agrees with it on zeros of both signs, infinities and NaNs.
// RUN: stencil-translate %s -o %t --fabric=8x8
// RUN: clang %t/functions.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: %t/run
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const float sizes[] = {
    0,     1e-45f, 1e-39f, 1e-30f, 1e-7f, 3e-4f, 1e-3f,    0.1f,       0.3f, 0.49f,
    0.5f,  0.659f, 0.999f, 1,      1.001f, 1.5f, 2,        2.5f,       3,    4,
    8.9f,  9.1f,   27,     55,     89.2f, 2e4f,  8388609,  0x1.92p50f, 1e19f, 3e38f,
    INFINITY, NAN};
enum { N = 2 * sizeof sizes / sizeof *sizes };

#define NEAR(F)                                                                \
  F(sinhf(x)) F(coshf(x)) F(tanhf(x)) F(asinhf(x)) F(acoshf(x)) F(atanhf(x))   \
  F(sinf(x)) F(cosf(x)) F(tanf(x)) F(asinf(x)) F(acosf(x)) F(atanf(x))         \
  F(atan2f(x, y)) F(sqrtf(x)) F(cbrtf(x)) F(hypotf(x, y)) F(powf(x, y))        \
  F(erff(x)) F(erfcf(x)) F(expf(x)) F(exp2f(x)) F(expm1f(x)) F(logf(x))        \
  F(log2f(x)) F(log10f(x)) F(log1pf(x))
#define EXACT(F)                                                               \
  F(fmodf(x, y)) F(fdimf(x, y)) F(copysignf(x, y)) F(fabsf(x)) F(floorf(x))    \
  F(ceilf(x)) F(truncf(x)) F(roundf(x)) F(rintf(x)) F(fminf(x, y) + 0.0f)      \
  F(fmaxf(x, y) + 0.0f) F(!!signbit(x)) F(!!isinf(x)) F(!!isnan(x))            \
  F(!!isfinite(x))
#define COUNT(call) +1
enum { FUNCTIONS = NEAR(COUNT) EXACT(COUNT) };

static float xs[N][N], ys[N][N], results[N][N][FUNCTIONS];
static int failures;

static void check(const char *call, float x, float y, float got, float want,
                  float tolerance) {
  // What underflows to a denormal has few digits to agree in.
  float room = tolerance * (fabsf(want) + 2e-32f);
  if ((isnan(got) && isnan(want)) ||
      (!signbit(got) == !signbit(want) &&
       (got == want || (isfinite(want) && fabsf(got - want) <= room))))
    return;
  printf("%s at %.9g, %.9g is %.9g, not %.9g\n", call, x, y, got, want);
  ++failures;
}

static void evaluate(void) {
#pragma stencil
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float x = xs[i][j], y = ys[i][j];
      int n = 0;
#define STORE(call) results[i][j][n++] = call;
      NEAR(STORE) EXACT(STORE)
    }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float x = xs[i][j], y = ys[i][j], tolerance = 5e-6f;
      int n = 0;
#define COMPARE(call) check(#call, x, y, results[i][j][n++], call, tolerance);
      NEAR(COMPARE)
      tolerance = 0;
      EXACT(COMPARE)
    }
}

static float anyFloat(void) {
  unsigned bits = mrand48();
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

enum { POWERS = 64 };
static float two[POWERS], ten[POWERS], cube[POWERS], exact[POWERS][5];

static void checkPowers(void) {
  for (int i = 0; i < POWERS; i++) {
    two[i] = ldexpf(1, 4 * i - 140);
    ten[i] = pow(10, i - 25);
    cube[i] = (4 * i + 1) * (4 * i + 1) * (4 * i + 1);
  }
#pragma stencil
  for (int i = 0; i < POWERS; i++) {
    exact[i][0] = log2f(two[i]);
    exact[i][1] = log10f(ten[i]);
    exact[i][2] = cbrtf(-cube[i]);
    exact[i][3] = exp2f(4 * i - 140);
    exact[i][4] = powf(-(4 * i + 1), 3);
  }
  for (int i = 0; i < POWERS; i++) {
    float want[] = {4 * i - 140, i - 25, -(4 * i + 1), two[i], -cube[i]};
    for (int k = 0; k < 5; k++)
      check("an exact power", i, k, exact[i][k], want[k], 0);
  }
}

// An argument asks for that many rounds of random values.
int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      xs[i][j] = ys[j][i] = i % 2 ? -sizes[i / 2] : sizes[i / 2];
  evaluate();
  for (int round = 0; round < (argc > 1 ? atoi(argv[1]) : 1); round++) {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        xs[i][j] = i % 2 ? anyFloat() : ldexp(drand48() - 0.5, j % 10 - 1);
        ys[i][j] = xs[i][j] * ldexp(drand48(), -j % 8);
      }
    evaluate();
  }
  checkPowers();
  return failures != 0;
}
