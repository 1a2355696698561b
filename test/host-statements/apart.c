// The arrays are all floats that other files can reach, and rows are cut from
// them. Still, a title costs no stop, and the coordinates no copy.
// RUN: %python %S/same.py %s --stops=2 --bytes=0
#include <stdio.h>
#include <stdlib.h>

enum { N = 20 };
float *u, *x;
const char *title = "sum";

void fill(float *row) {
  for (int j = 0; j < N; j++)
    row[j] = j;
}

int main(void) {
  u = calloc(N * N, sizeof *u), x = calloc(N, sizeof *x);
  fill(u + 3 * N), fill(x);
#pragma stencil
  for (int t = 0; t < 4; t++) {
    float sum = 0;
    for (int i = 0; i < N * N; i++)
      sum += u[i] += 1;
    printf("%s %g\n", title, sum);
    if (t == 1)
      for (int j = 0; j < N; j++)
        printf("%g\n", x[j * 3 % N]);
  }
}
