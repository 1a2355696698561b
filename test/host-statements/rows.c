// Arrays that are tables of row pointers: a stop copies only what is named.
// RUN: %python %S/same.py %s --stops=4 --bytes=1000 --check
#include <stdio.h>
#include <stdlib.h>

enum { N = 12, DEPTH = 5 };

static float ***allocate(void) {
  float ***planes = malloc(N * sizeof *planes);
  float *data = calloc(N * N * DEPTH, sizeof *data);
  for (int i = 0; i < N; i++) {
    planes[i] = malloc(N * sizeof **planes);
    for (int j = 0; j < N; j++)
      planes[i][j] = data + ((N - 1 - i) * N + j) * DEPTH;
  }
  return planes;
}

int main(void) {
  float ***u = allocate(), ***v = allocate();
  u[5][6][2] = 4096;
#pragma stencil
  for (int step = 0; step < 4; step++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 0; k < DEPTH; k++)
          v[i][j][k] = 0.25f * (u[i - 1][j][k] + u[i + 1][j][k] +
                                u[i][j - 1][k] + u[i][j + 1][k]);
    float ***old = u;
    u = v;
    v = old;
    printf("probe %g\n", u[5][7][2]);
    for (int i = 1; i < N - 1; i++)
      printf("%g ", u[i][N - 1 - i][2]);
    u[4][4][step] = rand() % 64;
  }
  printf("%g %g\n", u[4][5][2], u[4][4][3]);
}
