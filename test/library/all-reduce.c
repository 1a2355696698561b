// Integers cross the fabric as floats and masks, and must come out exact at the
// ends of their ranges too. More than 256 PEs need shorter digits for a sum.
// RUN: %compare %s --exact --cflags='-DNX=17 -DNY=16' --with=--target=wse2 --seeds=1
// RUN: %compare %s --exact --cflags='-DNX=4 -DNY=3' --with=--target=wse2 --with=--target=wse3
// RUN: rm -rf %t && stencil-translate %s -o %t --distribute=0,1 --tile=1x1 -- -DNX=4 -DNY=3
// RUN: FileCheck %s < %t/pieces/pe.csl
// flags: --distribute=0,1 --tile=1x1

// CHECK:     comms.all_reduce(3, 17, 4,
// CHECK-NOT: comms.all_reduce(
#include <stdio.h>

static unsigned a[NX][NY];

int main(void) {
  // Each case has values within `spread` of `base`.
  const unsigned base[] = {0, 0xffffffff, 0x7ffffffc, 0x80000000, 0x7ffffffe,
                           0, 0x12345679, 0xfffffff0};
  const unsigned spread[] = {0, 0, 3, 3, 3, 0xffffffff, 1, 15};
  unsigned state = 7;
  for (int c = 0; c < 8; c++) {
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++) {
        state = state * 1664525u + 1013904223u;
        a[i][j] = base[c] + ((state ^ state >> 16) & spread[c]);
      }
    unsigned sum = 5, least = ~0u, most = 0, any = 0, all = ~0u;
    int low = 0x7fffffff, high = -0x7fffffff - 1;
    float count = 0, top = -1;
#pragma stencil name(pieces)
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++) {
        unsigned v = a[i][j];
        int s = (int)v;
        sum += v;
        least = v < least ? v : least;
        most = v > most ? v : most;
        low = s < low ? s : low;
        high = s > high ? s : high;
        any |= v;
        all &= v;
        float f = (float)(v & 255);
        count += f;
        top = f > top ? f : top;
      }
    printf("%u %u %u %u %u %d %d %g %g\n", sum, least, most, any, all, low,
           high, count, top);
  }
}
