// Factorises a five-point matrix with no fill-in, and applies the factors as a
// preconditioner. Tests on the indices stand in for a boundary.
#include <cstdio>
#include <vector>

#ifndef NX
#define NX 11
#define NY 9
#endif

struct Field {
  std::vector<float> values = std::vector<float>(NX * NY);
  float &operator()(int i, int j) { return values[i * NY + j]; }
};

int main() {
  Field centre, west, south, pivot, r, z;
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j) {
      west(i, j) = -0.5f - (i + 3 * j) % 5 * 0.1f;
      south(i, j) = -0.6f - (2 * i + j) % 4 * 0.1f;
      centre(i, j) = 4 + (i * j) % 3;
      r(i, j) = (7 * i + j * j) % 11 / 5.0f;
    }
#pragma stencil
  {
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NY; ++j) {
        float d = centre(i, j);
        if (i > 0)
          d -= west(i, j) * west(i, j) * pivot(i - 1, j);
        if (j > 0)
          d -= south(i, j) * south(i, j) * pivot(i, j - 1);
        pivot(i, j) = 1 / d;
      }
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NY; ++j) {
        float sum = r(i, j);
        if (i > 0)
          sum -= west(i, j) * z(i - 1, j);
        if (j > 0)
          sum -= south(i, j) * z(i, j - 1);
        z(i, j) = sum * pivot(i, j);
      }
    for (int i = NX - 1; i >= 0; --i)
      for (int j = NY - 1; j >= 0; --j) {
        if (i < NX - 1)
          z(i, j) -= pivot(i, j) * west(i + 1, j) * z(i + 1, j);
        if (j < NY - 1)
          z(i, j) -= pivot(i, j) * south(i, j + 1) * z(i, j + 1);
      }
  }
  for (float value : z.values)
    std::printf("%.9g\n", value);
}
