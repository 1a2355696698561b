// A red-black sweep sends half of each column, whose length is odd or even.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 -- -DZ=42
// RUN: FileCheck %s < %t/relax/pe.csl
// RUN: %compare --seeds=2 %s --cflags=-DZ=42 --with="--distribute=0,1 --tile=1x1"
// RUN: %compare --seeds=1 --exact %s --cflags=-DZ=43 --with="--distribute=0,1 --tile=1x1 --fp=strict"
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=2x2 -- -DZ=42
// RUN: FileCheck %s --check-prefix=BUNDLE < %t/relax/pe.csl
// RUN: %compare --seeds=2 %s --cflags=-DZ=43 --with="--distribute=0,1 --tile=2x2"
// BUNDLE: comms.east.{{.*}} 40,
// CHECK: comms.cross.stream(false, 20,
#include <stdio.h>

enum { N = 5 };
static float u[N][N][Z];

int main(void) {
  for (int n = 0; n < N * N * Z; n++)
    ((float *)u)[n] = 1 + n * 7 % 11;
#pragma stencil name(relax)
  for (int colour = 0; colour < 4; colour++)
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 2 - (i + j + colour) % 2; k < Z - 1; k += 2)
          u[i][j][k] = (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                        u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]) / 6;
  for (int n = 0; n < N * N * Z; n++)
    printf("%.9g\n", ((float *)u)[n]);
}
