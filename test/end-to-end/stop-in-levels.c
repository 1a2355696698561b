// A host statement reads and writes a buffer that is split into levels.
// RUN: %compare %s --seeds=1 --with=--tile=2
#include <stdio.h>

static float pool[16 + 8];

int main(void) {
  for (int i = 0; i < 24; ++i)
    pool[i] = (float)(i * i % 7);
#pragma stencil
  for (int step = 0; step < 2; ++step) {
    for (int i = 0; i < 8; ++i)
      pool[16 + i] += pool[2 * i] + pool[2 * i + 1];
#pragma stencil host
    {
      printf("%g %g\n", pool[3], pool[18]);
      pool[4] -= 1;
      pool[19] += 100;
    }
    for (int i = 0; i < 16; ++i)
      pool[i] += pool[16 + i / 2];
  }
  for (int i = 0; i < 24; ++i)
    printf("%g\n", pool[i]);
}
