// Counts of points in 64-bit variables, one of which runs on through the steps.
#include <stddef.h>
#include <stdio.h>

unsigned char cells[6][7];

int main(void) {
  for (int p = 0; p < 6 * 7; ++p)
    ((unsigned char *)cells)[p] = p * 37;
  volatile int three = 3;
  int steps = three;
  size_t bright = three;
  long long total = 0;
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    total = 0;
    for (int i = 0; i < 6; ++i)
      for (int j = 0; j < 7; ++j) {
        total += cells[i][j] += 11;
        if (cells[i][j] > 127)
          ++bright;
      }
  }
  printf("%zu %lld\n", bright, total);
}
