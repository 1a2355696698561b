// C's complex numbers, lengths whose squares overflow, rounding to integers and
// an assert that has an effect.
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

static float complex u[6][6], v[6][6];
static float length[6][6];
static int bin[6][6];

static int counted(int *calls) { return ++*calls; }

int main(void) {
  for (int at = 0; at < 36; at++)
    u[at / 6][at % 6] = at % 4 * 0.75f + at % 3 * I;
  float complex gain = 1 + 0.5f * I;
  int calls = 0;

#pragma stencil
  for (int t = 0; t < 2; t++) {
    assert(counted(&calls) && "the count is kept");
    for (int i = 1; i < 6; i++)
      for (int j = 0; j < 6; j++) {
        float complex z = u[i][j];
        v[i][j] += z ? gain / z : 2 - conjf(u[i - 1][j]) * I;
        length[i][j] = hypotf(crealf(z) * 1e30f, cimagf(z) * 1e30f) * 1e-30f +
                       cabsf(z * 1e-30f) * 1e30f;
        bin[i][j] = lroundf(crealf(z) * 2 - 4) * 10 + lrintf(crealf(z) * 2 + 1);
      }
    gain *= I;
  }

  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 6; j++)
      printf("%.8e %.8e %.8e %d\n", crealf(v[i][j]), cimagf(v[i][j]),
             length[i][j], bin[i][j]);
  printf("%g %g %d\n", crealf(gain), cimagf(gain), calls);
}
