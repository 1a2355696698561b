// Textbook C: rows allocated one by one, counters declared at the top, and a
// swap macro.
#include <stdio.h>
#include <stdlib.h>

#define SWAP(type, a, b)                                                       \
  do {                                                                         \
    type held = a;                                                             \
    a = b;                                                                     \
    b = held;                                                                  \
  } while (0)

static float **matrix(int rows, int cols, int seed) {
  float **m = malloc(rows * sizeof *m);
  for (int i = 0; i < rows; i++) {
    m[i] = malloc(cols * sizeof **m);
    for (int j = 0; j < cols; j++)
      m[i][j] = (seed + 13 * i * i + 7 * j * j + i * j) % 37 / 18.0f - 1;
  }
  return m;
}

int main(void) {
  int rows = 10, cols = 15, i, j, step;
  float **u = matrix(rows, cols, 3), **v = matrix(rows, cols, 11);

#pragma stencil name(rows)
  for (step = 0; step < 5; step++) {
    for (i = 1; i < rows - 1; i++) {
      const float *above = u[i - 1], *below = u[i + 1];
      float *out = v[i];
      for (j = 1; j < cols - 1; j++)
        out[j] = 0.35f * above[j] + 0.25f * below[j] +
                 0.2f * (u[i][j - 1] + u[i][j + 1]);
    }
    SWAP(float **, u, v);
  }

  for (i = 0; i < rows; i++)
    for (j = 0; j < cols; j++)
      printf("%.9g\n%.9g\n", u[i][j], v[i][j]);
  printf("%d\n", step);
  return 0;
}
