// The multicast beside shifts, streamed arms, a broadcast and all-reduces, in
// shuffled runs. On 4x4 PEs the middle one lies next to an edge.
// RUN: %compare %s --seeds=5 --cflags='-DNX=4 -DNY=4' --with=--target=wse2
// RUN: %compare %s --seeds=4 --cflags='-DNX=7 -DNY=6' --with=--target=wse2 \
// RUN:   --with='--target=wse3 --sdk=1.4' --with='--target=wse2 --chunks=2'
// RUN: rm -rf %t && stencil-translate %s -o %t --distribute=0,1 --tile=1x1 -- -DNX=7 -DNY=6
// RUN: FileCheck %s < %t/mixed/pe.csl
// flags: --distribute=0,1 --tile=1x1

// CHECK-DAG: comms.cross.stream(
// CHECK-DAG: comms.cross.gather(
// CHECK-DAG: comms.east.stream(
// CHECK-DAG: comms.{{north|south}}.shift(
// CHECK-DAG: comms.broadcast(
// CHECK-DAG: comms.all_reduce(
#include <stdio.h>

enum { NZ = 70 };
static float u[NX][NY][NZ], v[NX][NY][NZ], w[NX][NY][NZ];

#define INSIDE                                                                 \
  for (int i = 1; i < NX - 1; i++)                                             \
    for (int j = 1; j < NY - 1; j++)                                           \
      for (int k = 0; k < NZ; k++)

int main(void) {
  for (int n = 0; n < NX * NY * NZ; n++)
    u[n / NZ / NY][n / NZ % NY][n % NZ] = (float)(n * 37 % 23) / 23;
  float total = 1;
#pragma stencil name(mixed)
  for (int t = 0; t < 3; t++) {
    INSIDE v[i][j][k] = 0.3f * u[i][j][k] + 0.1f * u[i - 1][j][k] +
                        0.2f * u[i + 1][j][k] + 0.15f * u[i][j - 1][k] +
                        0.25f * u[i][j + 1][k];
    total = 0;
    INSIDE total += v[i][j][k];
    INSIDE w[i][j][k] = v[i - 1][j][k] * v[i][j + 1][k] / total +
                        v[i + 1][j][k] * v[i][j - 1][k] * v[i + 1][j + 1][k];
    INSIDE v[i][j][k] = 0.5f * w[i - 1][j][k] + 0.25f * w[i][j][k];
    INSIDE u[i][j][k] += 0.5f * v[i][j][k] + 0.125f * w[1][j][k];
  }
  for (int n = 0; n < NX * NY * NZ; n++)
    printf("%.9g\n", u[n / NZ / NY][n / NZ % NY][n % NZ]);
  printf("%.9g\n", total);
}
// UNSUPPORTED: quick
