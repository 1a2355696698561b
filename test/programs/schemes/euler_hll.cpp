// Euler's equations with the HLL flux, which returns early where the flow is
// supersonic.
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

using F = float[NX][NY];
static F r, m, n, e, fr, fm, fn, fe, gr, gm, gn, ge;
struct S {
  float r, m, n, e;
};
static inline S hll(S a, S b) {
  float ua = a.m / a.r, ub = b.m / b.r;
  float pa = 0.4f * (a.e - 0.5f * (a.m * a.m + a.n * a.n) / a.r),
        pb = 0.4f * (b.e - 0.5f * (b.m * b.m + b.n * b.n) / b.r);
  float ca = std::sqrt(1.4f * pa / a.r), cb = std::sqrt(1.4f * pb / b.r);
  float sl = std::min(ua - ca, ub - cb), sr = std::max(ua + ca, ub + cb);
  S fa{a.m, a.m * ua + pa, a.n * ua, (a.e + pa) * ua},
      fb{b.m, b.m * ub + pb, b.n * ub, (b.e + pb) * ub};
  if (sl >= 0)
    return fa;
  if (sr <= 0)
    return fb;
  return {(sr * fa.r - sl * fb.r + sl * sr * (b.r - a.r)) / (sr - sl),
          (sr * fa.m - sl * fb.m + sl * sr * (b.m - a.m)) / (sr - sl),
          (sr * fa.n - sl * fb.n + sl * sr * (b.n - a.n)) / (sr - sl),
          (sr * fa.e - sl * fb.e + sl * sr * (b.e - a.e)) / (sr - sl)};
}
int main(int argc, char **) {
  fill(r, 1, .5f);
  fill(m, -.5f, 1);
  fill(n, -.5f, 1);
  fill(e, 3, 1);
  float dt = 0.05f * argc;
#pragma stencil
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 0; i < NX - 1; ++i)
      for (int j = 0; j < NY - 1; ++j) {
        S x = hll({r[i][j], m[i][j], n[i][j], e[i][j]},
                  {r[i + 1][j], m[i + 1][j], n[i + 1][j], e[i + 1][j]});
        S y = hll({r[i][j], n[i][j], m[i][j], e[i][j]},
                  {r[i][j + 1], n[i][j + 1], m[i][j + 1], e[i][j + 1]});
        fr[i][j] = x.r;
        fm[i][j] = x.m;
        fn[i][j] = x.n;
        fe[i][j] = x.e;
        gr[i][j] = y.r;
        gn[i][j] = y.m;
        gm[i][j] = y.n;
        ge[i][j] = y.e;
      }
    for (int i = 1; i < NX - 1; ++i)
      for (int j = 1; j < NY - 1; ++j) {
        r[i][j] -= dt * (fr[i][j] - fr[i - 1][j] + gr[i][j] - gr[i][j - 1]);
        m[i][j] -= dt * (fm[i][j] - fm[i - 1][j] + gm[i][j] - gm[i][j - 1]);
        n[i][j] -= dt * (fn[i][j] - fn[i - 1][j] + gn[i][j] - gn[i][j - 1]);
        e[i][j] -= dt * (fe[i][j] - fe[i - 1][j] + ge[i][j] - ge[i][j - 1]);
      }
  }
  print(r);
  print(m);
  print(e);
}
