// V-cycles on cell centres in 3-D, down to one cell. Each level is an object of
// its own, with a layer of ghost cells.
#include <cstdio>

#ifndef SIDE
#define SIDE 8
#endif
#ifndef DEPTH
#define DEPTH SIDE
#endif
#ifndef STEPS
#define STEPS 2
#endif

template <int N, int K> struct Level {
  float x[N + 2][N + 2][K + 2], next[N + 2][N + 2][K + 2],
      rhs[N + 2][N + 2][K + 2];
  Level<N / 2, K / 2> coarse;

  using Field = float[N + 2][N + 2][K + 2];
  static float around(const Field &f, int i, int j, int k) {
    return f[i - 1][j][k] + f[i + 1][j][k] + f[i][j - 1][k] + f[i][j + 1][k] +
           f[i][j][k - 1] + f[i][j][k + 1];
  }
  template <class Body> static void forEachCell(Body body) {
    for (int i = 1; i <= N; ++i)
      for (int j = 1; j <= N; ++j)
        for (int k = 1; k <= K; ++k)
          body(i, j, k);
  }
  void relax(Field &to, const Field &from) {
    forEachCell([&](int i, int j, int k) {
      to[i][j][k] = 0.25f * from[i][j][k] +
                    0.125f * (around(from, i, j, k) + rhs[i][j][k]);
    });
  }

  void cycle() {
    relax(next, x);
    if constexpr (N > 1) {
      forEachCell([&](int i, int j, int k) {
        x[i][j][k] = rhs[i][j][k] + around(next, i, j, k) - 6 * next[i][j][k];
      });
      coarse.forEachCell([&](int i, int j, int k) {
        float sum = 0;
        for (int corner = 0; corner < 8; ++corner)
          sum += x[2 * i - corner / 4][2 * j - corner / 2 % 2]
                  [2 * k - corner % 2];
        coarse.rhs[i][j][k] = 0.5f * sum;
        coarse.x[i][j][k] = 0;
      });
      coarse.cycle();
      forEachCell([&](int i, int j, int k) {
        next[i][j][k] += coarse.x[(i + 1) / 2][(j + 1) / 2][(k + 1) / 2];
      });
    }
    relax(x, next);
  }
};
template <int K> struct Level<0, K> {};

static Level<SIDE, DEPTH> grid;

int main() {
  grid.forEachCell([](int i, int j, int k) {
    grid.rhs[i][j][k] = float((i * j + 5 * k * k + j) % 17) / 16;
  });
#pragma stencil
  for (int step = 0; step < STEPS; ++step)
    grid.cycle();
  grid.forEachCell(
      [](int i, int j, int k) { std::printf("%.7g\n", grid.x[i][j][k]); });
  grid.coarse.coarse.forEachCell([](int i, int j, int k) {
    std::printf("%.7g\n", grid.coarse.coarse.x[i][j][k]);
  });
}
