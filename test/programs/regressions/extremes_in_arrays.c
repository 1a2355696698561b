// Each spelling of an extreme into an element. A NaN to start with must stay.
// flags: --distribute=0,1 --tile=2x2
#include <math.h>
#include <stdio.h>

float u[6][7][3];
float top[3] = {NAN, 0, 50}, low[3] = {0, NAN, -9}, peak[3] = {1, 20, NAN};

int main(void) {
  for (int p = 0; p < 6 * 7 * 3; ++p)
    ((float *)u)[p] = p % 11 - 3;
#pragma stencil
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 7; ++j)
      for (int k = 0; k < 3; ++k) {
        u[i][j][k] *= 2;
        float old = top[k], v = u[i][j][k];
        top[k] = old < v ? v : old;
        low[k] = v < low[k] ? v : low[k];
        if (fabsf(u[i][j][k]) > peak[k])
          peak[k] = fabsf(u[i][j][k]);
      }
  for (int k = 0; k < 3; ++k) {
    float found[] = {top[k], low[k], peak[k]};
    for (int n = 0; n < 3; ++n)
      printf("%d\n", isnan(found[n]) ? -1000 : (int)found[n]);
  }
}
