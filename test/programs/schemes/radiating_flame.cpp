// A reaction whose rate and losses are powers of the temperature.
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

static float a[NX][NY], b[NX][NY], y[NX][NY];
int main(int argc, char **) {
  fill(a, 1, 1);
  fill(b, 1, 1);
  fill(y, .1f, .8f);
  auto u = a, v = b;
  float dt = 0.02f * argc;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 1; i < NX - 1; ++i)
      for (int j = 1; j < NY - 1; ++j) {
        float T = u[i][j];
        float rate =
            std::pow(T, 1.5f) * std::pow(y[i][j], 2.0f) * std::exp(-3.0f / T);
        float loss = 0.01f * std::pow(T, 4.0f) + 0.01f * std::pow(T, 0.7f);
        v[i][j] = T + dt * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] +
                            u[i][j + 1] - 4 * T + rate - loss);
        y[i][j] = std::max(0.0f, y[i][j] - dt * rate);
      }
    std::swap(u, v);
  }
  print(a);
  print(y);
}
