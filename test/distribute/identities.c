// Whole and half powers need no logarithm, and take any base. A term of weight
// zero goes only where its NaN reaches the result anyway.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: not grep xp162fs %t/powers/pe.csl
// RUN: not grep ' 0\.0)' %t/dropped/pe.csl
// RUN: grep ' 0\.0)' %t/kept/pe.csl
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
#include <math.h>
#include <stdio.h>

enum { N = 48 };
static float x[2][2][N], y[2][2][N], out[9][2][2][N];
static const float weights[2] = {0, 2};

#define EACH_POINT                                                             \
  for (int i = 0; i < 2; i++)                                                  \
    for (int j = 0; j < 2; j++)                                                \
      for (int k = 0; k < N; k++)

int main(void) {
  EACH_POINT x[i][j][k] = 0.1f * (k - 20 * j), y[i][j][k] = 1 + 0.01f * k;
  x[1][0][3] = NAN, x[1][0][4] = INFINITY, x[1][1][5] = -INFINITY;
#pragma stencil name(powers)
  EACH_POINT {
    out[0][i][j][k] = powf(x[i][j][k], 3);
    out[1][i][j][k] = powf(x[i][j][k], 6);
    out[2][i][j][k] = powf(x[i][j][k], -2);
    out[3][i][j][k] = powf(x[i][j][k], 2.5f);
    out[4][i][j][k] = powf(y[i][j][k], -0.5f);
    out[5][i][j][k] = powf(x[i][j][k], 0.5f);
    out[6][i][j][k] = copysignf(y[i][j][k], y[i][j][k] - 1.205f);
  }
  x[1][0][4] = x[1][1][5] = 1;
#pragma stencil name(dropped)
  EACH_POINT out[7][i][j][k] = (x[i][j][k] + y[i][j][k]) *
                               (weights[0] * x[i][j][k] + weights[1] * y[i][j][k]);
#pragma stencil name(kept)
  EACH_POINT out[8][i][j][k] = weights[0] * x[i][j][k] + weights[1] * y[i][j][k];
  for (int row = 0; row < 9; row++)
    EACH_POINT printf("%.6g\n", isnan(out[row][i][j][k]) ? -7 : out[row][i][j][k]);
}
