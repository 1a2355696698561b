// However a sweep picks the points of a colour, it runs as vectors.
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=9x10 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=9x10"
// RUN: %compare --seeds=1 --exact %s --with="--distribute=0,1 --tile=2x3 --fp=strict"
// CHECK-COUNT-7: Left scalar: none
#include <stdio.h>

enum { N = 19, M = 22, Z = 35 };
static float a[N][M], u[4][5][Z];
static int solid[N][M];

#define INSIDE                                                                 \
  for (int i = 1; i < N - 1; i++)                                              \
    for (int j = 1; j < M - 1; j++)
#define MEAN (0.25f * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]))

static void show(void) {
  for (int n = 0; n < N * M; n++) {
    printf("%.9g\n", ((float *)a)[n]);
    ((float *)a)[n] = n * n % 13;
  }
}

int main(int argc, char **argv) {
  for (int n = 0; n < N * M; n++)
    ((int *)solid)[n] = n * n % 7 == 2;
  show();

  // The first colour is neither 0 nor 1, so no point has it.
#pragma stencil
  for (int colour = argc - 2; colour < 2; colour++)
    INSIDE if ((i + j) % 2 == colour) a[i][j] = MEAN;
  show();

#pragma stencil
  for (int colour = 0; colour < 2; colour++)
    INSIDE {
      if (solid[i][j] || (i - j + colour) % 2)
        continue;
      a[i][j] = MEAN;
    }
  show();

  float change = 0;
#pragma stencil
  for (int colour = 0; colour < 2; colour++)
    INSIDE if (((i ^ j) & 1) != colour && !solid[i][j]) {
      change += MEAN - a[i][j];
      a[i][j] = MEAN;
    }
  printf("%.9g\n", change);
  show();

#pragma stencil
  for (int colour = 0; colour < 2; colour++)
    for (int i = 1; i < N - 1; i++)
      for (int j = 2 + (i + colour) % 2; j < M - 1; j += 2)
        a[i][j] = MEAN;
  show();

#pragma stencil
  for (int pass = 0, top = 1; pass < 2; pass++, top = 3 - top)
    for (int i = 1, first = top; i < N - 1; i++, first = 3 - first)
      for (int j = first; j < M - 1; j += 2)
        a[i][j] = MEAN;
  show();

  // Four colours.
#pragma stencil
  for (int row = 1; row < 3; row++)
    for (int column = 1; column < 3; column++)
      for (int i = row; i < N - 1; i += 2)
        for (int j = column; j < M - 1; j += 2)
          a[i][j] = MEAN + a[i - 1][j - 1] - a[i + 1][j + 1];
  show();

  for (int n = 0; n < 4 * 5 * Z; n++)
    ((float *)u)[n] = n * n % 11;
#pragma stencil
  for (int colour = 0; colour < 2; colour++)
    for (int i = 1; i < 3; i++)
      for (int j = 1; j < 4; j++)
        for (int k = 1; k < Z - 1; k++)
          if ((i + j + k) % 2 == colour)
            u[i][j][k] = u[i - 1][j][k] - u[i][j + 1][k] + u[i][j][k - 1];
  for (int n = 0; n < 4 * 5 * Z; n++)
    printf("%.9g\n", ((float *)u)[n]);
}
