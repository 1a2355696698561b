// A wave function under the Schrodinger equation, with std::complex.
#include <algorithm>
#include <complex>
#include <cstdio>
#include <vector>

using Complex = std::complex<float>;
constexpr int N = 6;

static Complex turned(const Complex &z, float angle) {
  static constexpr Complex I(0, 1);
  return z * std::exp(I * angle);
}

int main() {
  std::vector<Complex> psi(N * N), next(N * N);
  std::vector<float> density(N * N);
  for (int at = 0; at < N * N; at++)
    psi[at] = {0.1f * (at % 7) + 0.2f, 0.05f * (at % 5) - 0.3f};
  Complex rate(0.01f, 0.1f), overlap;
  float peak = 0;

#pragma stencil
  for (int t = 0; t < 3; t++) {
    overlap = 0;
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) {
        int at = i * N + j;
        Complex curve = psi[at - N] + psi[at + N] + psi[at - 1] + psi[at + 1] -
                        4.0f * psi[at];
        Complex z = turned(psi[at], std::norm(psi[at])) + rate * curve;
        z /= Complex(1, 0.1f) - rate;
        next[at] = z == Complex() ? rate : -z;
        density[at] = std::abs(z) + std::arg(z) + z.imag();
        overlap += std::conj(psi[at]) * z;
      }
    peak = *std::max_element(density.begin(), density.end());
    psi.swap(next);
  }

  for (Complex z : psi)
    std::printf("%.8e %.8e\n", z.real(), z.imag());
  std::printf("%.8e %.8e %.8e\n", overlap.real(), overlap.imag(), peak);
}
