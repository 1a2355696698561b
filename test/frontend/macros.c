// One macro holds both the pragma and its loop.
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2 | FileCheck %s
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2 --plugin | FileCheck %s
// CHECK: 5 launches
#include <stdio.h>

int a[6][7];
#define GRID                                                                   \
  for (int i = 0; i < 6; i++)                                                  \
    for (int j = 0; j < 7; j++)
#define STEP _Pragma("stencil") GRID a[i][j] += i;
#define OFFLOADED_GRID _Pragma("stencil") GRID
#define APPLY(statement)                                                       \
  do {                                                                         \
    _Pragma("stencil") GRID statement;                                         \
  } while (0)

int main(int argc, char **argv) {
  STEP STEP;
  OFFLOADED_GRID { a[i][j] += j; }
  if (argc == 1)
    APPLY(a[i][j] *= 3);
  else
    APPLY(a[i][j] = 0);
  APPLY(a[i][j] -= i * j);
  GRID printf("%d\n", a[i][j]);
}
