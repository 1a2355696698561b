// The style of a code generator: an untyped buffer cast to a variable-length
// array, and time levels that the loop's header keeps up to date.
#include <stdio.h>
#include <stdlib.h>

enum { NX = 10, NY = 13 };

struct array {
  void *restrict data;
  int *size;
};

static void forward(struct array *wave, float c, int x_max, int y_max,
                    int first, int last) {
  float(*restrict u)[wave->size[1]][wave->size[2]] =
      (float(*)[wave->size[1]][wave->size[2]])wave->data;
#pragma stencil bind(wave->size[1] = NX, wave->size[2] = NY, x_max = NX - 3,   \
                     y_max = NY - 3)
  for (int t = first, t0 = t % 3, t1 = (t + 2) % 3, t2 = (t + 1) % 3; t <= last;
       t += 1, t0 = t % 3, t1 = (t + 2) % 3, t2 = (t + 1) % 3)
    for (int x = 0; x <= x_max; x += 1)
      for (int y = 0; y <= y_max; y += 1)
        u[t2][x + 1][y + 1] =
            (2 - 4 * c) * u[t0][x + 1][y + 1] - u[t1][x + 1][y + 1] +
            c * (u[t0][x][y + 1] + u[t0][x + 2][y + 1] + u[t0][x + 1][y] +
                 u[t0][x + 1][y + 2]);
}

int main(void) {
  int size[3] = {3, NX, NY};
  float *values = malloc(3 * NX * NY * sizeof *values);
  for (int n = 0; n < 3 * NX * NY; n++)
    values[n] = (n * n + 7 * n) % 83 / 41.0f - 1;
  struct array wave = {values, size};
  forward(&wave, 0.2f, NX - 3, NY - 3, 1, 5);
  for (int n = 0; n < 3 * NX * NY; n++)
    printf("%.9g\n", values[n]);
  free(values);
  return 0;
}
