// Everything printed here must have the bits that C gives; see docs/numbers.md.
// RUN: rm -rf %t && stencil-translate %s -o %t --fabric=4x4 2> %t.log
// RUN: clang %t/doubles.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// RUN: clang %s -ffp-contract=off -o %t/native -lm
// RUN: %t/native > %t/expected && %t/run | diff %t/expected -
// RUN: env STENCIL_CHECK=1 %t/run > /dev/null
// RUN: FileCheck %s --implicit-check-not='warning: double' < %t.log

// Only kernels that need them have the library's doubles, or the newer format.
// RUN: not test -e %t/unchanging/binary64.csl
// RUN: not test -e %t/coefficient/binary64.csl
// RUN: grep '"format": 1' %t/coefficient/kernel.json
// RUN: grep '"format": 2' %t/ticking/kernel.json

// RUN: not %t/run huge 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not %t/run too long 2>&1 | FileCheck %s --check-prefix=LONG
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { N = 6, M = 7 };
#define GRID for (int i = 0; i < N; i++) for (int j = 0; j < M; j++)
static float a[N][M], b[N][M];
static int whole[N][M], out[N][M][6];

static void show(const char *name) {
  printf("%s\n", name);
  GRID {
    printf(" %a", b[i][j]);
    for (int k = 0; k < 6; k++)
      printf(" %d", out[i][j][k]), out[i][j][k] = 0;
    printf("\n");
    b[i][j] = 1;
  }
}

static void unchanging(double xs, double h, double g, double mass, int n,
                       unsigned u, long big, float f) {
#pragma stencil name(unchanging)
  {
    double c = g * mass;
    if (n != 0)
      c *= (double)(100 / n) + exp(h) / hypot(xs, 3) - (u - 5u) * 1e-9;
    GRID b[i][j] *= c + sinf(f) * 1e-11 * big;
    b[(int)(xs / h) - 2][(int)floor(log10(1 / h))] = erf(xs);
    GRID out[i][j][0] = (long)(mass * 1e-40) & 0xfff;
    GRID out[i][j][1] = mass < 1e9 ? (int)mass : a[i][j] > h * 4;
  }
  show("unchanging");
}

static void coefficient(double g, double mass) {
#pragma stencil name(coefficient)
  // HUGE: doubles.c:[[@LINE+1]]:{{[0-9]+}}: a double here is beyond the range of float
  GRID b[i][j] = a[i][j] * g * mass;
  show("coefficient");
}

static void ticking(double dt, double end) {
  static const double table[] = {0.1, 0.2, 0.3, 1e-300};
  double t, sum = 0, history[3] = {0, 0, 0};
  int steps = 0, beats = 0;
#pragma stencil name(ticking)
  for (t = 0; t < end; t += dt) {
    GRID b[i][j] += 1;
    steps++;
    beats += fmod(t, 0.3) < 0.1;
    b[(int)(t / dt) % N][lround(t * 5)] = (float)steps;
    sum = fmax(sqrt(sum + table[steps % 4]) / steps, ceil(-t)) - fabs(t - 0.5);
    sum = copysign(sum, 1) + trunc(t * 3) + (unsigned)(t * 4e9) * 1e-9;
    history[0] = history[1], history[1] = sum;
  }
  printf("%d %d %a %a %a\n", steps, beats, t, sum, history[0]);
  show("ticking");
}

static void counted(double end, double dt) {
#pragma stencil name(counted)
  // LONG: doubles.c:[[@LINE+1]]:{{[0-9]+}}: an integer is too large
  for (long step = 0, steps = lround(end / dt); step < steps; step++)
    GRID b[i][j] += 1;
  show("counted");
}

static void resampled(void) {
  static float wavelet[] = {1, 2, 4, 8};
#pragma stencil name(resampled)
  for (int t = 0; t < 10; t++)
    GRID b[i][j] += wavelet[(int)(t * 0.1 / 0.3)];
  show("resampled");
}

static void reductions(double sum, double least, double low, double high) {
  double unset = DBL_MAX, limit = 0.1;
  int above = 0, equal = 0;
#pragma stencil name(reductions)
  GRID {
    sum += whole[i][j] % 4;
    if (a[i][j] > 100 && a[i][j] < least)
      least = a[i][j];
    low = fmin(low, fmaxf(a[i][j], 0.7f));
    high = fmax(high, fminf(a[i][j], 0.1f));
    if (a[i][j] > 100)
      unset = a[i][j];
    above += a[i][j] > limit;
    equal += a[i][j] == limit || a[i][j] >= 0.7;
  }
  printf("%a %a %a %a %a %d %d\n", sum, least, low, high, unset, above, equal);
}

static void points(double h) {
#pragma stencil name(points)
  GRID {
    // CHECK: doubles.c:[[@LINE+1]]:{{.*}} warning: double arithmetic at each point
    out[i][j][0] = (int)(whole[i][j] * 0.5);
    out[i][j][1] = (int)(a[i][j] / h);
    out[i][j][2] = (unsigned)(long long)(a[i][j] * 3e9f);
    out[i][j][3] = llroundf(a[i][j] * 5e9f) & 0xffff;
    long rounded = lround(a[i][j] * 5.0);
    out[i][j][4] = rounded < 3 ? rounded : 3;
    int turns = 0;
    for (double x = 0; x < 0.1 * j; x += h)
      turns++;
    out[i][j][5] = turns;
    b[i][j] = j * h <= 0.3 ? a[i][j] : 2.0;
  }
  show("points");
}

static void epoch(double now, double start, double huge, double tiny) {
#pragma stencil name(epoch)
  for (int t = 0; t < 3; t++) {
    now += 0.25;
    huge *= 2;
    float age = now - start, due = start + t * 0.5 - now, scale = huge * tiny;
    GRID b[i][j] = age * 64 + due * 1024 + scale;
  }
  show("epoch");
}

static void history(void) {
#pragma stencil name(history)
  {
    double times[100];
    times[0] = 0;
    for (int s = 1; s <= 10; s++) {
      times[s] = times[s - 1] + 0.1;
      if (times[s] < 1)
        GRID out[i][j][0]++;
    }
    GRID {
      float square = a[i][j] * a[i][j];
      // CHECK: doubles.c:[[@LINE+1]]:{{.*}} warning: double arithmetic at each point
      b[i][j] = fmaf(a[i][j], a[i][j], -square);
    }
  }
  show("history");
}

// Columns are long enough for vectors, which must leave the doubles alone.
static void columns(double h) {
  enum { K = 32 };
  static const double weights[K] = {0.1, 0.2, 0.3, 0.7, 1.1, 2.3};
  static int bins[N][M][K], sums[N][M];
#pragma stencil name(columns)
  GRID {
    double sum = 0;
    for (int k = 0; k < K; k++) {
      // CHECK: doubles.c:[[@LINE+1]]:{{.*}} warning: double arithmetic at each point
      bins[i][j][k] = (int)(weights[k] * 10 * i + j * h);
      sum += weights[k] * a[i][j];
    }
    sums[i][j] = (int)(sum * 1e8);
  }
  GRID printf("%d %d %d\n", bins[i][j][2], bins[i][j][3], sums[i][j]);
}

int main(int argc, char **argv) {
  GRID {
    a[i][j] = (i * M + j - 9) / 10.0f;
    whole[i][j] = 100000001 + 2 * (i * M + j);
  }
  if (argc == 2)
    coefficient(1e-50, 2e50);
  if (argc == 3)
    counted(1, 1e-10);
  show("start");
  unchanging(0.175, 0.025, 1e-50, 2e50, 7, 3, 50000000000, 0.3f);
  unchanging(0.175, 0.025, 3, 4, 0, 3, 0, 0);
  coefficient(0.5, 4);
  ticking(0.1, 1);
  counted(0.3, 0.1);
  resampled();
  reductions(1e9 + 0.1, 1e300, 0.7, 0.1);
  reductions(0, NAN, 0.69999998, 0.10000000150);
  points(0.1);
  epoch(1.7e9, 1.7e9, 0x1p600, 0x1p-600);
  history();
  columns(0.1);
}
