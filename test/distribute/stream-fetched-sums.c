// Corners are summed where they turn, and a cross may have weights of its own
// on each PE.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: FileCheck %s --check-prefix=CORNERS < %t/corners/pe.csl
// RUN: FileCheck %s --check-prefix=CROSS < %t/cross/pe.csl
// RUN: FileCheck %s --check-prefix=OWN < %t/own_corners/pe.csl
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1"
#include <stdio.h>

enum { N = 6, NZ = 40 };
static float u[2][N][N][NZ], v[N][N][NZ], east[N][N], north[N][N];

#define EACH_POINT(edge)                                                       \
  for (int i = edge; i < N - edge; i++)                                        \
    for (int j = edge; j < N - edge; j++)                                      \
      for (int k = edge; k < NZ - edge; k++)
#define U(x, y, z) u[1][i + x][j + y][k + z]

static void print(void) { EACH_POINT(0) printf("%.6g\n", v[i][j][k]); }

int main(int argc, char **argv) {
  EACH_POINT(0) {
    U(0, 0, 0) = (i * 7 + j * j * 5 + k * 3) % 13 * 0.1f;
    east[i][j] = 0.1f * i + 0.02f * j, north[i][j] = 0.3f * j - i;
  }
  float w = 0.3f * argc;
  // CORNERS-NOT: comms.{{north|south}}.shift
  // CORNERS: comms.south.stream(2,
  // CORNERS-NOT: comms.{{north|south}}.shift
#pragma stencil name(corners)
  EACH_POINT(2) {
    float sum = 0;
    for (int y = -2; y <= 2; y++)
      sum += (y + 3) * (w * U(-1, y, 1) + U(0, y, -2) - 0.5f * U(1, y, 0));
    v[i][j][k] = sum * U(1, 0, 0);
  }
  print();
  // CROSS-NOT: gather
  // CROSS: comms.cross.stream(
#pragma stencil name(cross)
  EACH_POINT(1) v[i][j][k] = east[i][j] * (U(1, 0, 1) - U(0, 0, 0)) + w * U(-1, 0, 1) +
                             w * north[i][j] * (U(0, -1, 1) - U(0, 1, 1));
  print();
  // The PE at which a corner turns does not have the reader's weights.
  // OWN-NOT: .stream(
#pragma stencil name(own_corners)
  EACH_POINT(1) v[i][j][k] = east[i][j] * (U(1, 1, 0) - U(-1, 1, 0)) +
                             (j - 0.5f) * (U(1, -1, 0) - U(-1, -1, 0));
  print();
}
