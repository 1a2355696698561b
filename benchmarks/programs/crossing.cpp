// Mixes a square field with a far READ of itself, such as `a[j][i]`.
#include <cstdio>
#include <utility>

static float first[N][N], second[N][N];

int main() {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      first[i][j] = float((i * i + 7 * j) % 31);
  auto *a = first, *b = second;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < N; ++j)
        b[i][j] = a[i][j] + 0.5f * READ;
    std::swap(a, b);
  }
  std::printf("%g\n", a[1][2]);
}
