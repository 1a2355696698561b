// Long wraps, and reads that cross the mesh on or between coarse levels.
#include <cstdio>

constexpr int N = 24, M = 18, H = N / 2;
static float a[N][M], b[N][M], c[N][M], fine[N][N], coarse[H][H], turned[H][H];
static short ring[45], spun[45];

template <class T = float, class Array> static void fill(Array &array) {
  for (unsigned n = 0; n < sizeof array / sizeof(T); ++n)
    reinterpret_cast<T *>(&array)[n] = T(n * n % 251);
}

template <class T = float, class Array> static void print(Array &array) {
  for (unsigned n = 0; n < sizeof array / sizeof(T); ++n)
    std::printf("%g\n", 1.0 * reinterpret_cast<T *>(&array)[n]);
}

int main() {
  fill(a), fill(fine), fill(coarse), fill<short>(ring);
#pragma stencil name(roll)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      b[i][j] = a[i][j] + 2 * a[(i + N / 2) % N][(M - j) % M];
#pragma stencil name(push)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      c[(i + 11) % N][j] = a[i][j] - a[(i + 11) % N][j];
#pragma stencil name(spin)
  for (int i = 0; i < 45; ++i)
    spun[i] = short(ring[i] + 2 * ring[(i + 19) % 45]);
#pragma stencil name(coarse_turns)
  for (int i = 0; i < H; ++i)
    for (int j = 0; j < H; ++j)
      turned[i][j] = fine[2 * i][2 * j] + coarse[i][j] + 2 * coarse[j][i] +
                     4 * coarse[H - 1 - i][(j + 5) % H];
#pragma stencil name(between_levels)
  {
    for (int i = 0; i < H; ++i)
      for (int j = 0; j < H; ++j)
        coarse[i][j] = fine[2 * i][(2 * j + N - 1) % N] +
                       2 * fine[N - 1 - 2 * i][2 * j] +
                       4 * fine[N - 2 - 2 * i][2 * j + 1];
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < N; ++j)
        fine[i][j] += coarse[(i + 1) / 2 % H][j / 2] -
                      2 * coarse[i / 2][(N - 1 - j) / 2];
  }
  print(b), print(c), print<short>(spun), print(turned), print(fine);
}
