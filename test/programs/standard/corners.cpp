// Counts, overlaps, ties and the identity of what the library returns.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <span>
#include <utility>

constexpr int N = 6, M = 8;
float a[N][M], up[N][M], down[N][M], line[M];
int which[N][M];

const float &larger(const float &x, const float &y) {
  if (x < y)
    return y;
  return x;
}

float apply(float (*function)(float), float x) { return function(x); }

int main() {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      a[i][j] = up[i][j] = down[i][j] = line[j] = (i * 7 + j * j) % 11;
  std::complex<float> z(1, -1), zero, huge(INFINITY, 3), quotients[2];
  float *spare[2] = {}, nan = NAN, results[6] = {};
  int back = -2, counts[6] = {};
#pragma stencil
  {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        float x = a[i][j], y = 5;
        const float &most = std::max(x, y), &mine = larger(x, y);
        const float &least = x < y ? std::as_const(x) : y;
        which[i][j] = (&most == &x) + 2 * (&mine == &y) + 4 * (&least == &x);
        const_cast<float &>(std::min(x, y)) = 20;
        a[i][j] = most + x;
      }
    for (int i = 0; i < N; ++i) {
      std::copy(up[i], up[i] + M - 1, up[i] + 1);
      std::copy_n(down[i] + 1, M - 1, down[i]);
    }

    counts[0] = std::fill_n(line + 3, -2, 9.0f) - line;
    counts[1] = std::copy_n(a[0], -3, line + 4) - line;
    counts[2] = std::span<float>(line).subspan(3, std::dynamic_extent).size();
    counts[3] = std::span<float>(line).subspan<1, 2>().size();
    __builtin_prefetch(&line[counts[4]++]);
    counts[5] = __builtin_expect(back, back++) < 0;
    std::fill_n(line, 2.5, 4.0f);
    std::fill(spare, spare + 2, &line[0]);
    spare[1][5] = 50;

    results[0] = std::max(nan, 1.0f);
    results[1] = std::min(1.0f, nan);
    results[2] = std::clamp(nan, 0.0f, 1.0f);
    results[3] = apply(sqrtf, line[0]);
    results[4] = std::exp(std::complex<float>(25 * line[0], 0)).imag();
    results[5] = std::max({line[0], nan, 7.0f});
    quotients[0] = z / zero;
    quotients[1] = z / huge;
  }
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      std::printf("%g %g %g %d %g %d %g\n", a[i][j], up[i][j], down[i][j],
                  which[i][j], line[j], counts[i], results[i]);
  for (std::complex<float> quotient : quotients)
    std::printf("%g %g %d\n", quotient.real(), quotient.imag(), back);
}
