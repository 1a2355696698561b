// One value on each PE. Each sum needs the one before it, so none overlap.
#include <cstdio>

static float a[NX][NY];

int main() {
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      a[i][j] = (i + j) % 2 ? -1 : 1;
  a[0][0] += 1;

  float total = 1;
#pragma stencil name(all_reduce)
  for (int t = 0; t < STEPS; ++t) {
    float sum = 0;
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NY; ++j)
        sum += total * a[i][j];
    total = sum;
  }
  std::printf("%g\n", total);
}
