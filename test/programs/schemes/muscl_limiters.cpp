// Advection with limited slopes: minmod along x, and along y the monotonised
// central limiter, written with copysign.
// flags: --distribute=0,1 --tile=16x8
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#ifndef NX
#define NX 32
#define NY 24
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

static float a[NX][NY], b[NX][NY];
static inline float minmod(float x, float y) {
  return x * y <= 0 ? 0 : std::fabs(x) < std::fabs(y) ? x : y;
}
static inline float mc(float x, float y) {
  return (std::copysign(0.5f, x) + std::copysign(0.5f, y)) *
         std::fmin(0.5f * std::fabs(x + y),
                   2 * std::fmin(std::fabs(x), std::fabs(y)));
}
int main(int argc, char **) {
  fill(a, 0, 1);
  fill(b, 0, 1);
  auto u = a, v = b;
  float c = 0.2f * argc;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 2; i < NX - 2; ++i)
      for (int j = 2; j < NY - 2; ++j) {
        float e = u[i][j] +
                  0.5f * minmod(u[i][j] - u[i - 1][j], u[i + 1][j] - u[i][j]),
              w = u[i - 1][j] + 0.5f * minmod(u[i - 1][j] - u[i - 2][j],
                                              u[i][j] - u[i - 1][j]);
        float n = u[i][j] +
                  0.5f * mc(u[i][j] - u[i][j - 1], u[i][j + 1] - u[i][j]),
              s = u[i][j - 1] +
                  0.5f * mc(u[i][j - 1] - u[i][j - 2], u[i][j] - u[i][j - 1]);
        v[i][j] = u[i][j] - c * (e - w + n - s);
      }
    std::swap(u, v);
  }
  print(a);
  print(b);
}
