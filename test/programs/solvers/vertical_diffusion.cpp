// Implicit vertical diffusion as a vector machine wants it: the level is the
// slowest axis and the outermost loop, and each step of the tridiagonal solve
// runs over a whole plane.
#include <cstdio>

constexpr int NK = 9, NJ = 7, NI = 10;
static float tracer[NK][NJ][NI], mixing[NK + 1][NJ][NI];
static float rhs[NK][NJ][NI], upper[NK][NJ][NI], pivot[NJ][NI];

[[stencil::kernel]] static void diffuse(int steps, float lateral) {
  for (int step = 0; step < steps; ++step) {
    for (int k = 0; k < NK; ++k)
      for (int j = 1; j < NJ - 1; ++j)
        for (int i = 1; i < NI - 1; ++i)
          rhs[k][j][i] = tracer[k][j][i] +
                         lateral * (tracer[k][j][i - 1] + tracer[k][j][i + 1] +
                                    tracer[k][j - 1][i] + tracer[k][j + 1][i] -
                                    4 * tracer[k][j][i]);

    for (int j = 1; j < NJ - 1; ++j)
      for (int i = 1; i < NI - 1; ++i) {
        pivot[j][i] = 1 + mixing[1][j][i];
        tracer[0][j][i] = rhs[0][j][i] / pivot[j][i];
      }
    for (int k = 1; k < NK; ++k) {
      for (int j = 1; j < NJ - 1; ++j)
        for (int i = 1; i < NI - 1; ++i)
          upper[k][j][i] = -mixing[k][j][i] / pivot[j][i];
      for (int j = 1; j < NJ - 1; ++j)
        for (int i = 1; i < NI - 1; ++i) {
          pivot[j][i] =
              1 + mixing[k][j][i] * (1 + upper[k][j][i]) + mixing[k + 1][j][i];
          tracer[k][j][i] =
              (rhs[k][j][i] + mixing[k][j][i] * tracer[k - 1][j][i]) /
              pivot[j][i];
        }
    }
    for (int k = NK - 2; k >= 0; --k)
      for (int j = 1; j < NJ - 1; ++j)
        for (int i = 1; i < NI - 1; ++i)
          tracer[k][j][i] -= upper[k + 1][j][i] * tracer[k + 1][j][i];
  }
}

int main() {
  for (int k = 0; k < NK; ++k)
    for (int j = 0; j < NJ; ++j)
      for (int i = 0; i < NI; ++i) {
        tracer[k][j][i] = (13 * k * k + 5 * j * i + 3 * i) % 31 / 15.0f - 1;
        mixing[k][j][i] = k == 0 ? 0 : 0.2f + (k + 2 * j + i * i) % 7 / 5.0f;
      }
  diffuse(3, 0.12f);
  for (int j = 0; j < NJ; ++j)
    for (int i = 0; i < NI; ++i) {
      for (int k = 0; k < NK; ++k)
        std::printf("%.9g\n%.9g\n", tracer[k][j][i], upper[k][j][i]);
      std::printf("%.9g\n", pivot[j][i]);
    }
}
