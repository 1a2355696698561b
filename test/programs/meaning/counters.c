// Counters that wrap round, miss their bound, span more than INT_MAX or never
// start.
#include <limits.h>
#include <stddef.h>
#include <stdio.h>

enum { N = 4, M = 5, K = 8 };
static int a[N][M], b[N][M], column[N][M][K];

#define EACH_POINT                                                             \
  for (int i = 0; i < N; i++)                                                  \
    for (int j = 0; j < M; j++)

static void show(long long value) {
  printf("%lld\n", value);
  EACH_POINT printf("%d\n", b[i][j]);
}

static void ticks(unsigned from, unsigned to) {
  unsigned t;
#pragma stencil
  {
    for (t = from; t != to; t++)
      EACH_POINT b[i][j] += 1;
    for (unsigned u = 0xFFFFFFFEu; u != 2; u++)
      EACH_POINT b[i][j] += 10;
    for (unsigned u = 0xFFFFFFF0u; u < 0xFFFFFFF3u; u++)
      EACH_POINT b[i][j] += 100;
  }
  show(t);
}

static void strides(int low, int high, int step) {
  int t;
#pragma stencil
  {
    for (t = low; t < high; t += step)
      EACH_POINT b[i][j] += 1;
    for (int u = high; u > low; u -= 500000000)
      EACH_POINT b[i][j] += 10;
  }
  show(t);
}

static void searches(void) {
#pragma stencil
  EACH_POINT {
    int n = 0;
    for (unsigned char c = 250; c <= 255; c++, n++)
      if (c == (unsigned char)a[i][j])
        break;
    for (unsigned c = 5; c > 0; c -= 2)
      if (++n > 20 + a[i][j])
        break;
    for (int c = 0; c != -1; c++, n++)
      if (c > a[i][j])
        break;
    for (unsigned c = 5; c < 10; c += -1u)
      n += 1000;
    signed char small = 120;
    do
      n += small;
    while (++small > 0);
    b[i][j] = n;
  }
  show(0);
}

// The test never fails, but the search ends before the counter wraps.
static void sentinel(void) {
#pragma stencil
  EACH_POINT {
    for (unsigned k = K - 1; k >= 0; k--)
      if (column[i][j][k] == 0) {
        b[i][j] = k;
        break;
      }
  }
  show(0);
}

static void idle(int steps, float huge, int count) {
#pragma stencil
  for (int t = 0; t < steps; t++)
    EACH_POINT b[i][j] += (int)huge + (unsigned)huge + (1 << count) +
                          7 % steps + 7u % steps + INT_MIN / (steps + 1) / steps +
                          (a[i][j] < 9 ? 0 : (int)(huge * 1e30f));
  show(0);
}

int main(void) {
  EACH_POINT {
    a[i][j] = (i * 7 + j * 3 + i * j) % 11 - 5;
    for (int k = 0; k < K; k++)
      column[i][j][k] = k * ((i + j + k) % 5);
  }
  ticks(3, 5);
  ticks(UINT_MAX - 1, 1);
  ticks(INT_MAX, INT_MAX + 2u);
  strides(0, 10, 3);
  strides(0, 0, 0);
  strides(-3, -5, -2);
  strides(0, 2000000000, 1000000000);
  strides(-1500000000, 1500000000, 1000000000);
  searches();
  sentinel();
  idle(0, -1e30f, 99);
  idle(2, 3, 4);
}
