// Diffusion above a sea floor, with weights by column and a maximum over the
// wet cells.
// flags: --distribute=0,1 --tile=1x1
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#ifndef NX
#define NX 6
#define NY 6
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
static F a, b, u, v;
static int kmt[NX][NY];
static float ce[NX][NY], cw[NX][NY], cn[NX][NY], cs[NX][NY], dz[NZ];
int main(int argc, char **) {
  fill(a, 1, 1);
  fill(b, 1, 1);
  fill(u, -.5f, 1);
  fill(v, -.5f, 1);
  fill(kmt, 0, NZ);
  fill(ce, 0, .1f);
  fill(cw, 0, .1f);
  fill(cn, 0, .1f);
  fill(cs, 0, .1f);
  fill(dz, 1, 1);
  auto s = a, d = b;
  float dt = 0.1f * argc, top = 0;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    top = 0;
    for (int i = 1; i < NX - 1; ++i)
      for (int j = 1; j < NY - 1; ++j)
        for (int k = 1; k < NZ - 1; ++k)
          if (k < kmt[i][j]) {
            float c = s[i][j][k];
            float h = ce[i][j] * (s[i + 1][j][k] - c) +
                      cw[i][j] * (s[i - 1][j][k] - c) +
                      cn[i][j] * (s[i][j + 1][k] - c) +
                      cs[i][j] * (s[i][j - 1][k] - c);
            float below = k + 1 < kmt[i][j] ? s[i][j][k + 1] - c : 0;
            d[i][j][k] = c + dt * (h + (below - (c - s[i][j][k - 1])) / dz[k]);
            top = std::max(top,
                           std::fabs(u[i][j][k]) + std::fabs(v[i][j][k]) * c);
          }
    std::swap(s, d);
  }
  print(a);
  print(b);
  print(top);
}
