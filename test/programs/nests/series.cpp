// Series that are longer than the memory of a PE.
#include "fields.h"

constexpr int N = 6, M = 7, STEPS = 15001;
static float a[N][M], source[STEPS], trace[2][STEPS];

static void shot() {
  fill(a, source, trace);
#pragma stencil
  for (int t = 0; t < STEPS; t += 500) {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        a[i][j] *= 0.9f;
    a[2][3] += source[t];
    trace[0][t] = a[2][3];
    trace[1][t] = a[4][1];
  }
  print(a, source, trace);
}

int main() { shot(); }
