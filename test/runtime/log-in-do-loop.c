// A `do` loop that ends after one iteration never reaches its own test for a full log.
// RUN: %compare %s --seeds=1
#include <stdio.h>
float u[2][2] = {{1}};

int main(void) {
#pragma stencil
  for (int t = 0; t < 60; t++)
    for (int stage = 0; stage < 50; stage++) {
      float residual;
      do {
        residual = 0;
        for (int i = 0; i < 2; i++)
          for (int j = 0; j < 2; j++)
            residual += u[i][j] *= 0.5f;
        printf("%d %d %d\n", t, stage, residual > 0.1f);
      } while (residual > 0.1f);
    }
}
