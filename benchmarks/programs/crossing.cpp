// Mixes a square field with its transpose, or with its mirror image.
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
        b[i][j] = a[i][j] + 0.5f * (TRANSPOSED ? a[j][i] : a[N - 1 - i][j]);
    std::swap(a, b);
  }
  std::printf("%g\n", a[1][2]);
}
