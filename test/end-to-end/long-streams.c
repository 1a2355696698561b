// Streams that are too long for one move, and a slide across a folded line.
// RUN: %compare %s --seeds=2 --cflags='-DN=72800 -DSHIFT=36400' --with=--tile=1400
// RUN: %compare %s --seeds=2 --cflags='-DN=286 -DSHIFT=201' --with='--tile=2 --fabric=12x12'
#include <stdio.h>

static float a[N], b[N];

int main(void) {
  for (int i = 0; i < N; i++)
    a[i] = i;
#pragma stencil
  for (int i = 0; i < N; i++)
    b[i] = a[i] + 2 * a[N - 1 - i] + 8 * a[(i + SHIFT) % N];
  for (int i = 0; i < N; i++)
    printf("%.8g\n", b[i]);
}
