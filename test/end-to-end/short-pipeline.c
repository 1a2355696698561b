// One PE holds all the points of an ordered sweep over a coarse level, so its tile has no
// halo in front. The unrolled code must not name one.
// RUN: %compare %s --seeds=1 --with='--fp=strict --fabric=3x3 --tile=24'
#include <stdio.h>

static float fine[206], l52[52], l13[13], l7[7], l4[4];

int main(void) {
  for (int i = 0; i < 206; i++)
    fine[i] = i * i % 7;
#pragma stencil
  {
    for (int i = 0; i < 206; i++)
      fine[i] *= 0.5f;
    for (int i = 1; i < 52; i++)
      l52[i] = fine[4 * i - 1] + fine[4 * i];
    for (int i = 0; i < 13; i++)
      l13[i] = l52[4 * i];
    for (int i = 0; i < 6; i++)
      l7[i] = l13[2 * i] + l13[2 * i + 1];
    for (int i = 1; i < 3; i++)
      l4[i] = l7[2 * i - 1] + l7[2 * i];
    for (int i = 1; i < 3; i++)
      l4[i] += 0.4f * (l4[i - 1] + l4[i + 1]);
  }
  printf("%g %g\n", l4[1], l4[2]);
}
