// A two-level multigrid cycle in the manner of HPGMG: a smoother coloured by
// the parity of i ^ j ^ k, ghost faces, restriction by averaging eight cells,
// and piecewise constant interpolation.
#include <cstdio>

template <int N> struct Level {
  float x[N + 2][N + 2][N + 2], rhs[N + 2][N + 2][N + 2];

  float residual(int i, int j, int k) const {
    return rhs[i][j][k] - 6.5f * x[i][j][k] + x[i - 1][j][k] + x[i + 1][j][k] +
           x[i][j - 1][k] + x[i][j + 1][k] + x[i][j][k - 1] + x[i][j][k + 1];
  }

  void mirrorFaces() {
    for (int a = 1; a <= N; ++a)
      for (int b = 1; b <= N; ++b) {
        x[0][a][b] = -x[1][a][b];
        x[a][0][b] = -x[a][1][b];
        x[a][b][N + 1] = x[a][b][N];
      }
  }

  void smooth(int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      mirrorFaces();
      for (int i = 1; i <= N; ++i)
        for (int j = 1; j <= N; ++j)
          for (int k = 1 + ((i ^ j ^ pass) & 1); k <= N; k += 2)
            x[i][j][k] += residual(i, j, k) / 6.5f;
    }
  }
};

constexpr int N = 8;
static Level<N> fine;
static Level<N / 2> coarse;
static float defect[N + 2][N + 2][N + 2];

[[stencil::kernel]] static void cycle(int count) {
  for (int done = 0; done < count; ++done) {
    fine.smooth(2);
    for (int i = 1; i <= N; ++i)
      for (int j = 1; j <= N; ++j)
        for (int k = 1; k <= N; ++k)
          defect[i][j][k] = fine.residual(i, j, k);
    for (int i = 1; i <= N / 2; ++i)
      for (int j = 1; j <= N / 2; ++j)
        for (int k = 1; k <= N / 2; ++k) {
          float sum = 0;
          for (int corner = 0; corner < 8; ++corner)
            sum += defect[2 * i - corner / 4][2 * j - corner / 2 % 2]
                         [2 * k - corner % 2];
          coarse.rhs[i][j][k] = sum / 2;
          coarse.x[i][j][k] = 0;
        }
    coarse.smooth(4);
    for (int i = 1; i <= N; ++i)
      for (int j = 1; j <= N; ++j)
        for (int k = 1; k <= N; ++k)
          fine.x[i][j][k] +=
              0.5f * coarse.x[(i + 1) >> 1][(j + 1) >> 1][(k + 1) >> 1];
  }
}

int main() {
  for (int i = 0; i < N + 2; ++i)
    for (int j = 0; j < N + 2; ++j)
      for (int k = 0; k < N + 2; ++k) {
        fine.x[i][j][k] = (3 * i * i + 7 * j * k + k) % 23 / 11.0f - 1;
        fine.rhs[i][j][k] = (i * j + 5 * k * k + j) % 17 / 4.0f - 2;
      }
  cycle(2);
  for (const auto &plane : fine.x)
    for (const auto &column : plane)
      for (float value : column)
        std::printf("%.9g\n", value);
  for (const auto &plane : coarse.x)
    for (const auto &column : plane)
      for (float value : column)
        std::printf("%.9g\n", value);
}
