// One counter, taken apart as in a GPU kernel. Nothing takes its remainder by
// the size of a plane, and the column's loop must not be unrolled.
#include <stdio.h>

enum { NX = 5, NY = 6, NZ = 80, N = NX * NY * NZ };
float u[N], v[N];

int main(void) {
  for (int p = 0; p < N; ++p)
    u[p] = p % 13 - 4;
#pragma stencil
  for (int n = 0; n < N; ++n) {
    const int i = n / (NY * NZ), j = n / NZ % NY, k = n % NZ;
    if (i > 0 && i < NX - 1 && j > 0 && j < NY - 1 && k > 0)
      v[(i * NY + j) * NZ + k] = u[((i - 1) * NY + j) * NZ + k] +
                                 u[(i * NY + j + 1) * NZ + k] -
                                 u[(i * NY + j) * NZ + k - 1];
  }
  for (int p = 0; p < N; ++p)
    printf("%g\n", v[p]);
}
