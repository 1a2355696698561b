// The loop over a very short list is unrolled, and its places become scalars. The
// loops round each place must still not count as the reach of a pointer.

// RUN: %compare %s --seeds=1
// RUN: stencil-translate %s -o %t 2> /dev/null
// RUN: %python -c 'import json; \
// RUN:   arrays = json.load(open("%t/drift/kernel.json"))["arrays"]; \
// RUN:   assert [a["shape"] for a in arrays if a["name"] == "u"] == [[8, 6]]'
#include <stdio.h>

static float grid[8][6], trace[5][2], weight[2][2] = {{1, 2}, {3, 4}};
static int row[2], column[2];
static float at[1][2];

static void drift(float (*u)[6]) {
#pragma stencil
  for (int t = 0; t < 5; t++) {
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 6; j++)
        u[i][j] *= 0.9f;
    for (int s = 0; s < 2; s++) {
      int i = (row[s] + t) % 8, j = column[s];
      float sum = 0;
      for (int di = 0; di < 2; di++)
        for (int dj = 0; dj < 2; dj++)
          if (i + di < 8)
            sum += weight[di][dj] * u[i + di][j + dj];
      trace[t][s] = sum;
    }
  }
}

static void scatter(void) {
#pragma stencil
  for (int t = 0; t < 5; t++) {
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 6; j++)
        grid[i][j] *= 0.9f;
    for (int s = 0; s < 2; s++)
      for (int di = 0; di < 3; di++)
        for (int dj = 0; dj < 3; dj++)
          grid[(row[s] + t) % 6 + di][2 + dj] += trace[t][s];
  }
}

static void listen(float (*u)[6]) {
#pragma stencil
  for (int t = 0; t < 5; t++) {
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < 6; j++)
        u[i][j] *= 0.9f;
    for (int s = 0; s < 1; s++) {
      int i = (int)(2 * at[s][0]), j = (int)(2 * at[s][1]);
      for (int di = 0; di < 2; di++)
        for (int dj = 0; dj < 2; dj++)
          trace[t][s] += weight[di][dj] * u[i + di][j + dj];
    }
  }
}

int main(void) {
  for (int p = 0; p < 48; p++)
    grid[p / 6][p % 6] = p % 7;
  row[0] = 1, row[1] = 5, column[0] = 4, column[1] = 2;
  at[0][0] = 3.2f, at[0][1] = 1.1f;
  drift(grid);
  scatter();
  listen(grid);
  for (int t = 0; t < 5; t++)
    printf("%.7g %.7g\n", trace[t][0], trace[t][1]);
}

#ifdef SLAB
// A few whole rows are no window, so their place must be bound.
// RUN: not stencil-translate %s -o %t -- -DSLAB 2>&1 | FileCheck %s
// CHECK: error: the extent of 'u' depends on 'n'
void sponge(float (*u)[32], int n) {
#pragma stencil
  for (int t = 0; t < 5; t++) {
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 32; j++)
        u[i][j] *= 0.9f;
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 32; j++)
        u[n - 1 - i][j] *= 2;
  }
}
#endif
