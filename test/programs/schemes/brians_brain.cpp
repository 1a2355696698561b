// Brian's Brain, a cellular automaton of three states, on bytes.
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

static unsigned char a[NX][NY], b[NX][NY];
int main() {
  fill(a, 0, 3);
  auto u = a, v = b;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 1; i < NX - 1; ++i)
      for (int j = 1; j < NY - 1; ++j) {
        int n = 0;
        for (int x = -1; x <= 1; ++x)
          for (int y = -1; y <= 1; ++y)
            n += u[i + x][j + y] == 1;
        switch (u[i][j]) {
        case 0:
          v[i][j] = n == 2;
          break;
        case 1:
          v[i][j] = 2;
          break;
        default:
          v[i][j] = 0;
        }
      }
    std::swap(u, v);
  }
  print(a);
  print(b);
}
