// Symmetric Gauss-Seidel for a 3-D Poisson problem, in a flat array with x the
// fastest axis. It sweeps forwards and back until the largest change is small.
#include <math.h>
#include <stdio.h>

#ifndef NX
#define NX 9
#define NY 7
#define NZ 8
#endif
#define AT(x, y, z) (((z) * NY + (y)) * NX + (x))
static float phi[NX * NY * NZ], rho[NX * NY * NZ];

static float relaxed(int x, int y, int z) {
  int n = AT(x, y, z);
  return (rho[n] + phi[n - 1] + phi[n + 1] + phi[n - NX] + phi[n + NX] +
          phi[n - NX * NY] + phi[n + NX * NY]) /
         6;
}

int main(void) {
  for (int n = 0; n < NX * NY * NZ; n++) {
    phi[n] = (n % 101 * (n % 101) * 7 + n) % 23 / 11.0f;
    rho[n] = n * 5 % 13 / 20.0f;
  }
  float change = 1;
  int sweeps = 0;
#pragma stencil
  while (change > 0.05f && sweeps < 6) {
    for (int z = 1; z < NZ - 1; z++)
      for (int y = 1; y < NY - 1; y++)
        for (int x = 1; x < NX - 1; x++)
          phi[AT(x, y, z)] = relaxed(x, y, z);
    change = 0;
    for (int z = NZ - 2; z > 0; z--)
      for (int y = NY - 2; y > 0; y--)
        for (int x = NX - 2; x > 0; x--) {
          float next = relaxed(x, y, z);
          change = fmaxf(change, fabsf(next - phi[AT(x, y, z)]));
          phi[AT(x, y, z)] = next;
        }
    sweeps++;
  }
  printf("%d %.9g\n", sweeps, change);
  for (int n = 0; n < NX * NY * NZ; n++)
    printf("%.9g\n", phi[n]);
}
