// A pseudo-acoustic wave in tilted anisotropic rock. The sines of the tilt
// never change, and the mixed derivatives read the corners. flags:
// --distribute=0,1 --tile=1x1
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#ifndef NX
#define NX 8
#define NY 8
#define NZ 40
#endif
#ifndef STEPS
#define STEPS 3
#endif

// A repeatable value in [0, 1).
static float noise() {
  static unsigned state = 12345u;
  state = state * 1664525u + 1013904223u;
  return float(state >> 16) / 65536.0f;
}

template <class T> static void fill(T &x, float low, float span) {
  x = T(low + span * noise());
}
template <class T, size_t N>
static void fill(T (&a)[N], float low, float span) {
  for (T &x : a)
    fill(x, low, span);
}
static void print(double x) { std::printf("%.7g\n", x); }
template <class T, size_t N> static void print(const T (&a)[N]) {
  for (const T &x : a)
    print(x);
}

using F = float[NX][NY][NZ];
static F p0, p1, q0, q1, vel, eps, del, theta, phi;
#define D2(f, a, b, c)                                                         \
  (-2.5f * f[i][j][k] +                                                        \
   4.f / 3 * (f[i + a][j + b][k + c] + f[i - a][j - b][k - c]) -               \
   1.f / 12 *                                                                  \
       (f[i + 2 * a][j + 2 * b][k + 2 * c] +                                   \
        f[i - 2 * a][j - 2 * b][k - 2 * c]))
#define XY(f)                                                                  \
  (0.25f * (f[i + 1][j + 1][k] - f[i + 1][j - 1][k] - f[i - 1][j + 1][k] +     \
            f[i - 1][j - 1][k]))
#define XZ(f)                                                                  \
  (0.25f * (f[i + 1][j][k + 1] - f[i + 1][j][k - 1] - f[i - 1][j][k + 1] +     \
            f[i - 1][j][k - 1]))
#define YZ(f)                                                                  \
  (0.25f * (f[i][j + 1][k + 1] - f[i][j + 1][k - 1] - f[i][j - 1][k + 1] +     \
            f[i][j - 1][k - 1]))
#define H1(f)                                                                  \
  (a * a * D2(f, 1, 0, 0) + b * b * D2(f, 0, 1, 0) + c * c * D2(f, 0, 0, 1) +  \
   2 * a * b * XY(f) + 2 * a * c * XZ(f) + 2 * b * c * YZ(f))
int main(int argc, char **) {
  fill(p0, 0, 1);
  fill(p1, 0, 1);
  fill(q0, 0, 1);
  fill(q1, 0, 1);
  fill(vel, 1, 1);
  fill(eps, 0, .2f);
  fill(del, 0, .1f);
  fill(theta, 0, 1);
  fill(phi, 0, 1);
  auto p = p0, pp = p1, q = q0, qq = q1;
  float dt = 0.1f * argc;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 2; i < NX - 2; ++i)
      for (int j = 2; j < NY - 2; ++j)
        for (int k = 2; k < NZ - 2; ++k) {
          float a = std::sin(theta[i][j][k]) * std::cos(phi[i][j][k]),
                b = std::sin(theta[i][j][k]) * std::sin(phi[i][j][k]),
                c = std::cos(theta[i][j][k]);
          float hp = D2(p, 1, 0, 0) + D2(p, 0, 1, 0) + D2(p, 0, 0, 1) - H1(p),
                hq = H1(q);
          float v = dt * dt * vel[i][j][k] * vel[i][j][k],
                s = std::sqrt(1 + 2 * del[i][j][k]);
          pp[i][j][k] = 2 * p[i][j][k] - pp[i][j][k] +
                        v * ((1 + 2 * eps[i][j][k]) * hp + s * hq);
          qq[i][j][k] = 2 * q[i][j][k] - qq[i][j][k] + v * (s * hp + hq);
        }
    std::swap(p, pp);
    std::swap(q, qq);
  }
  print(p0);
  print(q1);
}
