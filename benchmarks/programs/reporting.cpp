// Relaxes a box. It may print its residual at each step, or save one plane.
#include <cstdio>
#include <utility>

static float first[N][N][DEPTH], second[N][N][DEPTH];

int main() {
  std::FILE *file = std::tmpfile();
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < DEPTH; ++k)
        first[i][j][k] = second[i][j][k] = float((i * i + 7 * j + k) % 31);
  auto *a = first, *b = second;
  float residual = 0;
#pragma stencil
  for (int t = 0; t < STEPS && residual >= 0; ++t) {
    residual = 0;
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < N - 1; ++j)
        for (int k = 0; k < DEPTH; ++k) {
          b[i][j][k] = 0.25f * (a[i - 1][j][k] + a[i + 1][j][k] +
                                a[i][j - 1][k] + a[i][j + 1][k]);
          residual += (b[i][j][k] - a[i][j][k]) * (b[i][j][k] - a[i][j][k]);
        }
    std::swap(a, b);
    if (PRINTS)
      std::fprintf(file, "%d %g\n", t, residual);
    if (SAVES)
      for (int i = 0; i < N; ++i)
        for (int j = 0; j < N; ++j)
          std::fwrite(&a[i][j][DEPTH / 2], sizeof(float), 1, file);
  }
  std::printf("%g\n", residual);
}
