// Each operation on pairs of floats against this machine's double, on seeded
// operands. An argument gives the number of batches.
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{flags} =
// DEFINE: %{build} = stencil-translate %s -o %t --emulate-double --distribute=0 --tile=1 %{flags} \
// DEFINE:   && clang %t/operations.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: %{build}
// RUN: grep -q @fmacs %t/scaled/pe.csl
// RUN: %t/run 2
// RUN: env CSL_SIM_FMACS=unfused %t/run 2
// REDEFINE: %{flags} = -O0 --fp=strict
// RUN: %{build} && %t/run 1
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2, N = 200 };
#define GRID for (int i = 0; i < ROWS; i++) for (int k = 0; k < N; k++)
static double xs[ROWS][N], ys[ROWS][N];
static double r0[ROWS][N], r1[ROWS][N], r2[ROWS][N], r3[ROWS][N], r4[ROWS][N];
#define x xs[i][k]
#define y ys[i][k]
static int failures;

static uint64_t draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 11;
}

// So that the device has the same operand as the host.
static double representable(double value) {
  float high = (float)value;
  return (double)high + (float)(value - high);
}

// Runs of equal bits find the ties and the long carries.
static double number(int least, int most) {
  uint64_t digits = draw();
  if (draw() % 2) {
    digits = (UINT64_C(1) << draw() % 53) - 1;
    digits ^= (UINT64_C(1) << draw() % 53) - 1;
    digits ^= (UINT64_C(1) << draw() % 53) - 1;
  }
  double size = 1 + ldexp((double)(digits & ((UINT64_C(1) << 52) - 1)), -52);
  size = ldexp(size, least + (int)(draw() % (most - least + 1)));
  return representable(draw() % 2 ? size : -size);
}

static void fill(int least, int most) {
  GRID {
    x = number(least, most);
    y = number(least, most);
    if (k % 4 == 0)
      y = representable(copysign(x * (1 + number(-50, -2)), y));
    if (k % 32 == 1)
      y = x;
  }
}

#define EXPECT(result, expression, bits) do {                                  \
    double worst = 0;                                                          \
    GRID {                                                                     \
      double want = (expression), got = result[i][k];                          \
      double error = got == want ? 0 : fabs((got - want) / want);              \
      worst = fmax(worst, error);                                              \
      if (!(error <= exp2(-(bits))) && failures++ < 20)                        \
        fprintf(stderr, "%s at %a, %a is %a, not %a\n", #expression, x, y,     \
                got, want);                                                    \
    }                                                                          \
    printf("%s: %.1f bits\n", #expression, -log2(worst));                      \
  } while (0)
#define EXACT INFINITY

static void basic(void) {
  fill(-30, 30);
#pragma stencil name(basic)
  GRID {
    r0[i][k] = x + y;
    r1[i][k] = x - y;
    r2[i][k] = x * y;
    r3[i][k] = x / y;
    r4[i][k] = sqrt(fabs(x));
  }
  EXPECT(r0, x + y, 44);
  EXPECT(r1, x - y, 44);
  EXPECT(r2, x * y, 44);
  EXPECT(r3, x / y, 44);
  EXPECT(r4, sqrt(fabs(x)), 44);
}

static void scaled(double w) {
  fill(-30, 30);
#pragma stencil name(scaled)
  GRID {
    r0[i][k] = w * x;
    r1[i][k] = x / w;
    r2[i][k] = x * 0.1;
    r3[i][k] = x * x + 0.7 * (y * y) + w * w;
    r4[i][k] = x * -0.25;
  }
  EXPECT(r0, w * x, 44);
  EXPECT(r1, x / w, 44);
  EXPECT(r2, x * 0.1, 44);
  EXPECT(r3, x * x + 0.7 * (y * y) + w * w, 44);
  EXPECT(r4, x * -0.25, EXACT);
}

static void ordered(void) {
  fill(-3, 3);
#pragma stencil name(ordered)
  GRID {
    r0[i][k] = (x < y) + 2 * (x <= y) + 4 * (x == y) + 8 * (x > y) + 16 * (x != y);
    r1[i][k] = fmax(x, y);
    r2[i][k] = fmin(x, y);
    r3[i][k] = copysign(x, y);
    r4[i][k] = x >= 0 ? -y : fabs(y);
  }
  EXPECT(r0, (x < y) + 2 * (x <= y) + 4 * (x == y) + 8 * (x > y) + 16 * (x != y), EXACT);
  EXPECT(r1, fmax(x, y), EXACT);
  EXPECT(r2, fmin(x, y), EXACT);
  EXPECT(r3, copysign(x, y), EXACT);
  EXPECT(r4, x >= 0 ? -y : fabs(y), EXACT);
}

static void converted(void) {
  fill(-2, 29);
#pragma stencil name(converted)
  GRID {
    r0[i][k] = (int)x;
    r1[i][k] = (float)x;
    r2[i][k] = floor(x) + 3 * ceil(y);
    r3[i][k] = round(x) - 3 * trunc(y);
    r4[i][k] = 4000000000u - (unsigned)fabs(fmod(x, y));
  }
  EXPECT(r0, (int)x, EXACT);
  EXPECT(r1, (float)x, EXACT);
  EXPECT(r2, floor(x) + 3 * ceil(y), EXACT);
  EXPECT(r3, round(x) - 3 * trunc(y), EXACT);
  EXPECT(r4, 4000000000u - (unsigned)fabs(fmod(x, y)), EXACT);
}

static void functions(void) {
  fill(-12, 5);
#pragma stencil name(functions)
  GRID {
    r0[i][k] = exp(x);
    r1[i][k] = log(fabs(x));
    r2[i][k] = sin(x * 1024);
    r3[i][k] = cos(x);
    r4[i][k] = pow(fabs(x), y / 8);
  }
  EXPECT(r0, exp(x), 40);
  EXPECT(r1, log(fabs(x)), 40);
  EXPECT(r2, sin(x * 1024), 40);
  EXPECT(r3, cos(x), 40);
  EXPECT(r4, pow(fabs(x), y / 8), 40);
}

static void hyperbolic(void) {
  fill(-12, 4);
#pragma stencil name(hyperbolic)
  GRID {
    r0[i][k] = sinh(x) * cosh(y);
    r1[i][k] = tanh(x);
    r2[i][k] = asinh(x);
    r3[i][k] = atanh(x / 64);
    r4[i][k] = acosh(2 + fabs(x)) * log10(fabs(y));
  }
  EXPECT(r0, sinh(x) * cosh(y), 40);
  EXPECT(r1, tanh(x), 40);
  EXPECT(r2, asinh(x), 40);
  EXPECT(r3, atanh(x / 64), 40);
  EXPECT(r4, acosh(2 + fabs(x)) * log10(fabs(y)), 40);
}

static void inverse(void) {
  fill(-12, -1);
#pragma stencil name(inverse)
  GRID {
    r0[i][k] = atan2(x, y);
    r1[i][k] = asin(x);
    r2[i][k] = acos(x);
    r3[i][k] = tan(x * 4) * cbrt(y);
    r4[i][k] = pow(x, k % 9 - 3) * exp2(y) * log2(fabs(y));
  }
  EXPECT(r0, atan2(x, y), 40);
  EXPECT(r1, asin(x), 40);
  EXPECT(r2, acos(x), 40);
  EXPECT(r3, tan(x * 4) * cbrt(y), 40);
  EXPECT(r4, pow(x, k % 9 - 3) * exp2(y) * log2(fabs(y)), 40);
}

static void reductions(void) {
  fill(-6, 6);
  // The high words tie, so the low ones decide.
  GRID y = representable(3 + x * 0x1p-32);
  double sum = 0, most = -1e300, least = 1e300;
#pragma stencil name(reductions)
  GRID {
    sum += x;
    most = fmax(most, y);
    if (y < least)
      least = y;
  }
  long double wanted = 0, sizes = 0;
  double high = 0, low = 9;
  GRID wanted += x, sizes += fabs(x), high = fmax(high, y), low = fmin(low, y);
  printf("sum: %.1f bits\n", (double)-log2l(fabsl(sum - wanted) / sizes));
  if (fabsl(sum - wanted) > 0x1p-44 * sizes || most != high || least != low) {
    fprintf(stderr, "reduced to %a %a %a, not %a %a %a\n", sum, most, least,
            (double)wanted, high, low);
    failures++;
  }
}

int main(int argc, char **argv) {
  for (int batch = 0; batch < atoi(argv[1]); batch++) basic();
  for (int batch = 0; batch < atoi(argv[1]); batch++) scaled(number(-9, 9) / 3);
  for (int batch = 0; batch < atoi(argv[1]); batch++) ordered();
  for (int batch = 0; batch < atoi(argv[1]); batch++) converted();
  for (int batch = 0; batch < atoi(argv[1]); batch++) functions();
  for (int batch = 0; batch < atoi(argv[1]); batch++) hyperbolic();
  for (int batch = 0; batch < atoi(argv[1]); batch++) inverse();
  for (int batch = 0; batch < atoi(argv[1]); batch++) reductions();
  return failures != 0;
}
