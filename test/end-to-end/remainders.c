// Remainders of the step's number, which a count stands for.
// RUN: %compare %s --with=--tile=2x2
#include <stdio.h>

static float a[4][4];

static void run(int steps, int every, int never) {
#pragma stencil
  for (int t = 2; t < steps; ++t) {
    int amount = t % every + 10 * ((t + 5) % 7) + 100 * ((t - 4) % 3);
    if (never != 0 && t % never == 0)
      amount = 0;
    for (int i = 0; i < 4; ++i)
      for (int j = 0; j < 4; ++j)
        a[i][j] += (float)(amount * t);
  }
}

int main(void) {
  const int periods[] = {1, 5, -6, 1000, -2147483647 - 1};
  for (int n = 0; n < 5; ++n) {
    run(23, periods[n], n == 1 ? 3 : 0);
    printf("%.0f\n", a[1][2]);
  }
}
