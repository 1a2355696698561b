// The formulas that other codes were timed on. INPUT picks one: 0 to 4 are the
// five benchmarks of xDSL's pipeline, and 5 is Cerebras's 25-point stencil.
#include <utility>

constexpr int radii[] = {1, 4, 2, 2, 1, 4};
constexpr int r = radii[INPUT];
constexpr int nx = NX + 2 * r, ny = NY + 2 * r, nz = NZ + 2 * r;
using Field = float[nx][ny][nz];
static Field a, b, c, d, e, f;
static float wavelet[STEPS];

/// The six points that lie `n` away.
static float shell(float (*u)[ny][nz], int i, int j, int k, int n) {
  return u[i - n][j][k] + u[i + n][j][k] + u[i][j - n][k] + u[i][j + n][k] +
         u[i][j][k - n] + u[i][j][k + n];
}

static float second(float far0, float near0, float mid, float near1,
                    float far1) {
  return 1.333333f * (near0 + near1) - 2.5f * mid - 0.08333333f * (far0 + far1);
}

static float laplacian(float (*u)[ny][nz], int i, int j, int k, float hx,
                       float hy, float hz) {
  float mid = u[i][j][k];
  return second(u[i - 2][j][k], u[i - 1][j][k], mid, u[i + 1][j][k],
                u[i + 2][j][k]) / (hx * hx) +
         second(u[i][j - 2][k], u[i][j - 1][k], mid, u[i][j + 1][k],
                u[i][j + 2][k]) / (hy * hy) +
         second(u[i][j][k - 2], u[i][j][k - 1], mid, u[i][j][k + 1],
                u[i][j][k + 2]) / (hz * hz);
}

int main() {
  int seed = 0;
  for (Field *field : {&a, &b, &c, &d, &e, &f})
    for (auto &plane : *field)
      for (auto &column : plane)
        for (float &value : column)
          value = float((seed = (seed * 13 + 7) % 1009) % 31) / 31;
  for (int t = 0; t < STEPS; ++t)
    wavelet[t] = 1.0f / float(t + 1);

  auto *now = a, *next = b, *old = c;
#pragma stencil name(peer_input)
  for (int t = 0; t < STEPS; ++t) {
    for (int i = r; i < r + NX; ++i)
      for (int j = r; j < r + NY; ++j)
        for (int k = r; k < r + NZ; ++k) {
          float u = now[i][j][k];
#if INPUT == 0
          next[i][j][k] = 0.16666f * shell(now, i, j, k, 1);
#elif INPUT == 1
          float sum = u;
          for (int n = 1; n <= r; ++n)
            sum += shell(now, i, j, k, n);
          next[i][j][k] = 0.04f * sum;
#elif INPUT == 2
          constexpr float dt = 3.522598e-7f, h = 0.02105263f, hz = 0.00286123f;
          next[i][j][k] =
              dt * (u / dt + 0.9f * laplacian(now, i, j, k, h, h, hz));
#elif INPUT == 3
          constexpr float dt = 4.529f, h = 10;
          next[i][j][k] = 2 * u - old[i][j][k] +
                          dt * dt * laplacian(now, i, j, k, h, h, h);
#elif INPUT == 4
          float us = now[i][j - 1][k] + u, vs = c[i - 1][j][k] + c[i][j][k];
          next[i][j][k] = 112.5f * (us - vs * e[i][j][k]) * f[i][j][k];
          d[i][j][k] = 112.5f * (vs - us * e[i][j][k]) * f[i][j][k];
#else
          constexpr float weights[] = {-205 / 72.0f, 8 / 5.0f, -1 / 5.0f,
                                       8 / 315.0f, -1 / 560.0f};
          constexpr float h = 20;
          float sum = 3 * weights[0] / (h * h) * u;
          for (int n = 1; n <= r; ++n)
            sum += weights[n] / (h * h) * shell(now, i, j, k, n);
          next[i][j][k] = 2 * u - next[i][j][k] + d[i][j][k] * sum;
#endif
        }
#if INPUT == 5
    next[nx / 2][ny / 2][nz / 2] += wavelet[t];
#endif
#if INPUT == 3
    std::swap(old, now);
#endif
    std::swap(now, next);
  }
}
