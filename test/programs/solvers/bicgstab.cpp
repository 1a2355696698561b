// BiCGStab for a steady advection-diffusion problem, whose operator is not
// symmetric. It stops on the device when the residual is small.
#include <cstdio>

constexpr int NX = 9, NY = 8, NZ = 7;
using Grid = float[NX][NY][NZ];
static Grid x, b, r, shadow, p, v, s, t;

template <class Body> static void interior(Body body) {
  for (int i = 1; i < NX - 1; ++i)
    for (int j = 1; j < NY - 1; ++j)
      for (int k = 1; k < NZ - 1; ++k)
        body(i, j, k);
}

static void apply(const Grid &in, Grid &out) {
  interior([&](int i, int j, int k) {
    out[i][j][k] = 2.4f * in[i][j][k] - 0.55f * in[i - 1][j][k] -
                   0.15f * in[i + 1][j][k] - 0.4f * in[i][j - 1][k] -
                   0.2f * in[i][j + 1][k] -
                   0.25f * (in[i][j][k - 1] + in[i][j][k + 1]);
  });
}

static float dot(const Grid &left, const Grid &right) {
  float sum = 0;
  interior([&](int i, int j, int k) { sum += left[i][j][k] * right[i][j][k]; });
  return sum;
}

static int solve(float tolerance, int limit) {
  int iterations = 0;
#pragma stencil name(bicgstab)
  {
    apply(x, v);
    interior([&](int i, int j, int k) {
      p[i][j][k] = shadow[i][j][k] = r[i][j][k] = b[i][j][k] - v[i][j][k];
    });
    float rho = dot(r, r);
    while (iterations < limit) {
      ++iterations;
      apply(p, v);
      const float alpha = rho / dot(shadow, v);
      interior([&](int i, int j, int k) {
        s[i][j][k] = r[i][j][k] - alpha * v[i][j][k];
      });
      apply(s, t);
      const float omega = dot(t, s) / dot(t, t);
      float norm = 0, next = 0;
      interior([&](int i, int j, int k) {
        x[i][j][k] += alpha * p[i][j][k] + omega * s[i][j][k];
        r[i][j][k] = s[i][j][k] - omega * t[i][j][k];
        norm += r[i][j][k] * r[i][j][k];
        next += shadow[i][j][k] * r[i][j][k];
      });
      if (norm < tolerance * tolerance)
        break;
      const float beta = next / rho * (alpha / omega);
      rho = next;
      interior([&](int i, int j, int k) {
        p[i][j][k] = r[i][j][k] + beta * (p[i][j][k] - omega * v[i][j][k]);
      });
    }
  }
  return iterations;
}

int main() {
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      for (int k = 0; k < NZ; ++k) {
        x[i][j][k] = (7 * i * i + 3 * j + 5 * j * k) % 19 / 9.5f - 1;
        b[i][j][k] = (i * j + 11 * k * k + 2 * i) % 23 / 11.5f - 1;
      }
  const int iterations = solve(0.05f, 40);
  for (const auto &plane : x)
    for (const auto &column : plane)
      for (float value : column)
        std::printf("%.9g\n", value);
  std::printf("%d\n", iterations);
}
