// Reductions of integers of every width, over columns long enough for @map.
// RUN: %compare --seeds=1 %s --with=--tile=1x1 --with='--tile=2x2 --target=wse2'
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=csl-lower-vector-ops 2>&1 | FileCheck %s
// CHECK-COUNT-4: csl.map
// flags: --distribute=0,1
#include <stdio.h>

enum { NX = 4, NY = 3, NZ = 60 };
static int words[NX][NY][NZ], columns[NX][NY];
static short halves[NX][NY][NZ];
static unsigned char bytes[NX][NY][NZ];

#define EACH_COLUMN                                                            \
  for (int i = 0; i < NX; ++i)                                                 \
    for (int j = 0; j < NY; ++j)

int main(int argc, char **argv) {
  for (int n = 0; n < NX * NY * NZ; ++n) {
    ((int *)words)[n] = n * n % 1013 - 500;
    ((short *)halves)[n] = n * 131;
    ((unsigned char *)bytes)[n] = n * 7;
  }
  int sum = 0, least = 999, count = 0, total = 0, any = 0, limit = argc * 100;
  short highest = -32768;
  unsigned most = 0;
#pragma stencil
  for (int t = 0; t < 2; ++t) {
    EACH_COLUMN for (int k = 0; k < NZ; ++k) sum += words[i][j][k];
    EACH_COLUMN for (int k = 1; k < NZ; ++k) {
      if (words[i][j][k] < least)
        least = words[i][j][k];
      if (words[i][j][k] > limit + t)
        ++count;
    }
    EACH_COLUMN for (int k = 0; k < NZ; k += 2) {
      total += bytes[i][j][k];
      any |= bytes[i][j][k] == 254;
      if (halves[i][j][k] > highest)
        highest = halves[i][j][k];
      if ((unsigned)words[i][j][k] > most)
        most = words[i][j][k];
    }
    EACH_COLUMN {
      int own = 0;
      for (int k = 0; k < NZ; ++k)
        own += words[i][j][k] & 7;
      columns[i][j] += own;
    }
  }
  printf("%d %d %d %d %d %d %u\n", sum, least, count, total, any, highest, most);
  EACH_COLUMN printf("%d\n", columns[i][j]);
}
