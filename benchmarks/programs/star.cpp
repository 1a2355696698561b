// A star of radius R in three dimensions, with a weight for each distance.
#include <utility>

static float a[N][N][NZ], b[N][N][NZ];
static const float weights[] = {0.3f, 0.1f, -0.02f, 0.004f, -0.001f};

int main() {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < NZ; ++k)
        a[i][j][k] = b[i][j][k] = float((7 * i + 13 * j + 3 * k) % 31);

  auto *u = a, *v = b;
#pragma stencil name(star)
  for (int t = 0; t < STEPS; ++t) {
    for (int i = R; i < N - R; ++i)
      for (int j = R; j < N - R; ++j)
        for (int k = R; k < NZ - R; ++k) {
          float sum = weights[0] * u[i][j][k];
          for (int r = 1; r <= R; ++r)
            sum += weights[r] *
                   (u[i - r][j][k] + u[i + r][j][k] + u[i][j - r][k] +
                    u[i][j + r][k] + u[i][j][k - r] + u[i][j][k + r]);
          v[i][j][k] = sum;
        }
    std::swap(u, v);
  }
}
