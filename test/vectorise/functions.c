// Each vector function against the C library in double, over every exponent of
// both signs. A PE takes one binade, so that a guard decides for that alone.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: clang %t/functions.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: %t/run
// RUN: env CSL_SIM_FMACS=unfused %t/run
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 24, PES = SIDE * SIDE, LANES = 64, BINADES = 512 };

// The float expression, its exact value, and its bound in ulps.
#define FUNCTIONS(F)                                                           \
  F(1 / x, 1 / x, 4)                                                           \
  F(y / x, y / x, 4)                                                           \
  F(x / divisor, x / divisor, 4)                                               \
  F(sqrtf(x), sqrt(x), 4)                                                      \
  F(1 / sqrtf(z), 1 / sqrt(z), 4)                                              \
  F(expf(x), exp(x), 4)                                                        \
  F(logf(x), log(x), 4)                                                        \
  F(exp2f(x), exp2(x), 4)                                                      \
  F(log2f(x), log2(x), 4)                                                      \
  F(log10f(x), log10(x), 4)                                                    \
  F(powf(x, 0.5f), pow(x, 0.5), 4 + 1)                                         \
  F(powf(x, -0.5f), pow(x, -0.5), 4 + 1)                                       \
  F(powf(x, 1.5f), pow(x, 1.5), 4 + 3)                                         \
  F(powf(x, 0.875f), pow(x, 0.875), 4 + 1.75)                                  \
  F(powf(2.5f, x), pow(2.5, x), 4 + 2 * fabs(x))                               \
  F(powf(x, 3.5f), pow(x, 3.5), 4 + 7)                                         \
  F(powf(x, 7), pow(x, 7), 4 + 14)                                             \
  F(powf(x, -2), pow(x, -2), 4 + 4)                                            \
  F(cbrtf(x), cbrt(x), 4)                                                      \
  F(sinf(x), sin(x), 4)                                                        \
  F(cosf(x), cos(x), 4)                                                        \
  F(tanhf(x), tanh(x), 4)                                                      \
  F(powf(x, y), pow(x, y), 4 + 2 * fabs(y))
#define COUNT(call, exact, bound) +1
enum { COUNTED = FUNCTIONS(COUNT) };

static float xs[SIDE][SIDE][LANES], ys[SIDE][SIDE][LANES], zs[SIDE][SIDE][LANES];
static float results[SIDE][SIDE][COUNTED][LANES];
static double worst[COUNTED];
static int failures, inexact[COUNTED];

static void check(int n, const char *call, float x, float y, float got,
                  double exact, double bound) {
  float want = exact;
  double ulp = ldexp(1, fmax(ilogb(exact), -126) - 23);
  double error = fabs(got - exact) / ulp;
  int isSpecial = !isfinite(want) || exact == 0 || (x == 0 && want == 1);
  if (isnan(want) ? isnan(got)
                  : !signbit(got) == !signbit(want) &&
                        (isSpecial ? got == want : error <= bound)) {
    worst[n] = isSpecial ? worst[n] : fmax(worst[n], error / bound);
    inexact[n] += !isSpecial && error > 0.8;
  } else if (failures++ < 20) {
    printf("%s at %a, %a is %a, not %a\n", call, x, y, got, want);
  }
}

static const float special[] = {0, -0.0f, INFINITY, -INFINITY, NAN, 1, -1};

static float argumentAt(int pe, int lane) {
  if (pe < BINADES) {
    unsigned ends[] = {0, 0x7fffff}, bits = (unsigned)pe << 23;
    bits |= lane < 2 ? ends[lane] : lrand48() & 0x7fffff;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
  // One special value among ordinary ones, where it must still be noticed.
  if (pe < BINADES + 7)
    return lane == pe % LANES ? special[pe - BINADES] : 0.5 + drand48();
  // The zeros of the sine and the cosine, and the ends of the exponential.
  if (pe < BINADES + 12)
    return lrand48() % 1300 * acos(0);
  if (pe < BINADES + 17)
    return pe % 2 ? -110 * drand48() : 64 * drand48();
  // Zeros among ordinary values, beside each kind of second argument.
  return lane % 2 ? 0.5 + drand48() : 0;
}

static float secondAt(int pe, int lane, int round) {
  int kind = pe - (BINADES + 17);
  if (kind < 0)
    return ldexp(drand48() - 0.5, (pe + round) % 7);
  return kind < 14 && lane == kind / 7 ? special[kind % 7] : 8 * drand48();
}

// An argument asks for that many rounds, and for the worst errors.
int main(int argc, char **argv) {
  for (int round = 0; round < (argc > 1 ? atoi(argv[1]) : 1); round++) {
    for (int pe = 0; pe < PES; pe++)
      for (int k = 0; k < LANES; k++) {
        int i = pe / SIDE, j = pe % SIDE;
        zs[i][j][k] = xs[i][j][k] = argumentAt(pe, k);
        ys[i][j][k] = secondAt(pe, k, round);
      }
    float divisor = 1.7f + round;
#pragma stencil
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++)
        for (int k = 0; k < LANES; k++) {
          float x = xs[i][j][k], y = ys[i][j][k], z = zs[i][j][k];
          int n = 0;
#define STORE(call, exact, bound) results[i][j][n++][k] = call;
          FUNCTIONS(STORE)
        }
    for (int pe = 0; pe < PES; pe++)
      for (int k = 0; k < LANES; k++) {
        int i = pe / SIDE, j = pe % SIDE, n = 0;
        double x = xs[i][j][k], y = ys[i][j][k], z = x;
#define CHECK(call, exact, bound)                                              \
  check(n, #call, x, y, results[i][j][n][k], exact, bound), n++;
        FUNCTIONS(CHECK)
      }
  }
  // The scalar functions round almost exactly, so these errors are the vectors'.
  for (int n = 0; n < COUNTED; n++)
    if (argc > 1 || !inexact[n]) {
      printf("function %d: %d inexact, at worst %.2f of its bound\n", n,
             inexact[n], worst[n]);
      failures += !inexact[n];
    }
  return failures != 0;
}
