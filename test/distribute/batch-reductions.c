// The levels of a profile share one all-reduce, unless one needs the last.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: FileCheck %s --check-prefix=MEANS < %t/means/pe.csl
// RUN: FileCheck %s --check-prefix=CHAIN < %t/chain/pe.csl
// RUN: %compare --seeds=2 %s --with="--distribute=0,1 --tile=1x1" \
// RUN:   --with="--distribute=0,1 --tile=2x3 --target=wse2"
// MEANS-COUNT-2: comms.all_reduce(20, 0, 0,
// CHAIN: comms.all_reduce(1, 0, 0,
#include <math.h>
#include <stdio.h>

enum { N = 5, Z = 20 };
static float u[N][N][Z], mean[Z], square[Z], low[Z], high[Z], slope[Z];
static int count[Z];

#define COLUMNS                                                                \
  for (int i = 1; i < N - 1; i++)                                              \
    for (int j = 1; j < N; j++)
#define ADVANCE COLUMNS for (int k = 0; k < Z; k++) u[i][j][k] += 1

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)u)[n] = n * n % 17 - 3;
  for (int k = 0; k < Z; k++)
    mean[k] = low[k] = k, high[k] = k % 2 ? NAN : 5;

#pragma stencil name(means)
  {
    ADVANCE;
    COLUMNS for (int k = 0; k < Z; k++) {
      mean[k] += u[i][j][k];
      square[k] += u[i][j][k] * u[i][j][k];
    }
  }

  float total = 0;
#pragma stencil name(others)
  {
    ADVANCE;
    for (int k = 2; k < Z; k++) {
      float steepness = 0;
      COLUMNS {
        low[k] = fminf(low[k], u[i][j][k]);
        high[k] = fmaxf(high[k], u[i][j][k]);
        count[k] += u[i][j][k] > 2;
        steepness += fabsf(u[i + 1][j][k] - u[i][j - 1][k]);
      }
      slope[k] = total += steepness;
    }
  }

#pragma stencil name(chain)
  {
    ADVANCE;
    for (int k = 1; k < Z; k++) {
      float sum = 0;
      COLUMNS sum += u[i][j][k] - square[k - 1] / 64;
      square[k] = sum;
    }
  }

  for (int k = 0; k < Z; k++)
    printf("%g %g %g %g %g %d\n", mean[k], square[k], low[k], high[k], slope[k],
           count[k]);
}
