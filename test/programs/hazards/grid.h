// What these programs share: two rough fields, and a way to print them.
#include <stdio.h>

enum { NX = 7, NY = 6, NZ = 21 };
static float a[NX][NY][NZ], b[NX][NY][NZ];

#define EVERY_POINT                                                            \
  for (int i = 0; i < NX; i++)                                                 \
    for (int j = 0; j < NY; j++)                                               \
      for (int k = 0; k < NZ; k++)
#define INNER_POINTS                                                           \
  for (int i = 1; i < NX - 1; i++)                                             \
    for (int j = 1; j < NY - 1; j++)                                           \
      for (int k = 1; k < NZ - 1; k++)

static void step(int steps);

int main(void) {
  EVERY_POINT {
    a[i][j][k] = (i * i * 31 + j * 17 + k * k * 7 + i * j * k) % 43 / 21.5f - 1;
    b[i][j][k] = (i * 13 + j * j * 29 + k * 11 + i * k) % 37 / 18.5f - 1;
  }
  step(3);
  EVERY_POINT printf("%.9g\n%.9g\n", a[i][j][k], b[i][j][k]);
}
