// `previous` is only ever set to `now`, but holds the step before's.
#include <stdio.h>

float a[8][9], w[4] = {1, 2, 3, 4};

int main(void) {
  volatile int four = 4;
  int steps = four;
#pragma stencil
  {
    float previous;
    for (int t = 0; t < steps; ++t) {
      float now = w[t];
      for (int pass = 0; pass <= t; ++pass) {
        if (t > 0)
          for (int i = 0; i < 8; ++i)
            for (int j = 0; j < 9; ++j)
              a[i][j] += previous;
        previous = now;
      }
    }
  }
  printf("%g\n", a[3][4]);
}
