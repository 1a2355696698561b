// One value on each PE. Each step needs the one before it, so none overlap.
// KINDS has a bit for each reduction that a step makes.
#include <algorithm>
#include <cstdio>

enum { FLOAT_SUM = 1, INTEGER_SUM = 2, INTEGER_MAXIMUM = 4 };
static float a[NX][NY];
static int b[NX][NY];

int main() {
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      a[i][j] = b[i][j] = (i + j) % 2 ? -1 : 1;
  a[0][0] = b[0][0] = 2;

  float total = 1;
  int count = 1, top = 1;
#pragma stencil name(all_reduce)
  for (int t = 0; t < STEPS; ++t) {
    float sum = 0;
    int whole = 0, most = 0;
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NY; ++j) {
        if (KINDS & FLOAT_SUM)
          sum += total * a[i][j];
        if (KINDS & INTEGER_SUM)
          whole += count * b[i][j];
        if (KINDS & INTEGER_MAXIMUM)
          most = std::max(most, top + b[i][j]);
      }
    total = sum;
    count = whole;
    top = most;
  }
  std::printf("%g %d %d\n", total, count, top);
}
