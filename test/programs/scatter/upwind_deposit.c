// Fluxes that are added to both cells of a periodic face, and then a deposit in
// the cell that the flow points to.
#include <stdio.h>

enum { NX = 12, NY = 11 };
static float h[NX][NY], change[NX][NY], landed[NX][NY];
static int east[NX][NY], north[NX][NY];

static int sign(int value) { return (value > 0) - (value < 0); }

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++) {
      h[i][j] = (5 * i * i + 3 * j + 2 * i * j * j) % 29 / 14.0f;
      east[i][j] = (i * 7 + j * j) % 5 - 2;
      north[i][j] = (i * i + j * 3) % 3 - 1;
    }
#pragma stencil
  {
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++) {
        int right = (i + 1) % NX, up = (j + 1) % NY;
        float across = 0.2f * (h[i][j] - h[right][j]), along = 0.1f * (h[i][j] - h[i][up]);
        change[i][j] -= across + along;
        change[right][j] += across;
        change[i][up] += along;
      }
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        landed[i + sign(east[i][j])][j + sign(north[i][j])] += h[i][j] + change[i][j];
  }
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g %.9g\n", change[i][j], landed[i][j]);
}
