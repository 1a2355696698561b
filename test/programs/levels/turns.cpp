// Reads that cross the middle of the mesh.
#include <cstdio>
#include <utility>

constexpr int N = 11, M = 14, K = 3;
static float a[N][M], b[N][M], s[N][N], t[N][N], u[N][N][K], v[N][N][K];
static short line[37];

template <class T, class Array> static void visit(Array &array, auto body) {
  for (unsigned n = 0; n < sizeof array / sizeof(T); ++n)
    body(reinterpret_cast<T *>(&array)[n], n);
}

template <class T = float, class Array> static void fill(Array &array) {
  visit<T>(array, [](T &value, unsigned n) { value = T(n * n % 251); });
}

template <class T = float, class Array> static void print(Array &array) {
  visit<T>(array, [](T value, unsigned) { std::printf("%g\n", 1.0 * value); });
}

int main() {
  fill(a), fill(s), fill(u), fill<short>(line);
#pragma stencil name(reverse)
  for (int i = 0; i < N; ++i)
    for (int j = 1; j < M - 1; ++j)
      b[i][j] = a[i][j] + 2 * a[N - 1 - i][j + 1] - a[N - 1 - i][M - 2 - j];
#pragma stencil name(reverse_in_place)
  for (int i = 0; i < 18; ++i)
    std::swap(line[i], line[36 - i]);
#pragma stencil name(slide)
  for (int i = 0; i < 15; ++i)
    line[i] = short(line[i] + (i > 1 ? 2 * line[i + 22] : 0));
#pragma stencil name(symmetrise)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        v[i][j][k] = u[i][j][k] + 2 * u[j][i][K - 1 - k];
#pragma stencil name(rotate)
  for (int i = 1; i < N; ++i)
    for (int j = 0; j < N - 2; ++j)
      t[i][j] = s[i][j] + 2 * s[N - 1 - j][i] + 4 * s[j + 1][i - 1];
#pragma stencil name(transpose_in_place)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < i; ++j)
      std::swap(s[i][j], s[j][i]);
  print(b), print<short>(line), print(v), print(t), print(s);
}
