// Stars on tiles of several columns: arms that are longer and shorter than the
// tile, with gaps, with and without a centre. The last tile is partly empty.
// RUN: %compare %s --seeds=1 --cflags=-DZ=150 --with='--tile=2x2' \
// RUN:   --with='--tile=3x1 --target=wse2' --with='--tile=1x2 --sdk=1.4' --with='--tile=4x3'
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=2x2 -- -DZ=150
// RUN: FileCheck %s --implicit-check-not=_halo < %t/stars/pe.csl
// flags: --distribute=0,1

// The arrays hold their four columns and no more.
// CHECK: var a_data: [604]f32
// CHECK: comms.east.post_term(
// CHECK: comms.east.take_onto(
#include <stdio.h>

enum { NX = 11, NY = 9 };
static float a[NX][NY][Z], b[NX][NY][Z], c[NX][NY][Z];

int main(int argc, char **argv) {
  for (int n = 0; n < NX * NY * Z; n++)
    ((float *)a)[n] = (float)(n * 37 % 23) / 23, ((float *)b)[n] = (float)(n % 7);
  float w = 0.125f * argc;
#pragma stencil name(stars)
  for (int t = 0; t < 2; t++) {
    for (int i = 5; i < NX - 2; i++)
      for (int j = 1; j < NY - 3; j++)
        for (int k = 1; k < Z - 1; k++)
          b[i][j][k] = 0.3f * a[i][j][k] + w * a[i - 5][j][k] + 0.2f * a[i - 4][j][k] -
                       0.1f * a[i - 2][j][k] + 0.4f * a[i - 1][j][k] +
                       0.15f * a[i + 1][j][k] + 0.25f * a[i + 2][j][k] +
                       0.35f * a[i][j - 1][k] + 0.05f * a[i][j + 3][k] + a[i][j][k - 1];
    for (int i = 4; i < NX; i++)
      for (int j = 0; j < NY; j++)
        for (int k = 0; k < Z - 1; k++)
          c[i][j][k] = 0.5f * b[i - 4][j][Z - 1 - k] + 0.25f * b[i - 1][j][Z - 1 - k];
    for (int i = 0; i < NX; i++)
      for (int j = 2; j < NY - 2; j++)
        for (int k = 0; k < Z; k++)
          a[i][j][k] += 0.1f * c[i][j - 2][k] + 0.2f * c[i][j - 1][k] +
                        0.3f * c[i][j + 1][k] + 0.4f * c[i][j + 2][k];
  }
  for (int n = 0; n < NX * NY * Z; n++)
    printf("%.9g %.9g\n", ((float *)a)[n], ((float *)b)[n]);
}
