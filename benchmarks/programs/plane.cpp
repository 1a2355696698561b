// A five-point star on a plane or, with BOX, a nine-point box.
#include <utility>

static float a[NX + 2][NY + 2], b[NX + 2][NY + 2];

int main() {
  for (int i = 0; i < NX + 2; ++i)
    for (int j = 0; j < NY + 2; ++j)
      a[i][j] = b[i][j] = float((7 * i + 13 * j) % 31);

  auto *u = a, *v = b;
#pragma stencil name(plane)
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 1; i <= NX; ++i)
      for (int j = 1; j <= NY; ++j) {
        float sides = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
#if BOX
        float corners = u[i - 1][j - 1] + u[i - 1][j + 1] + u[i + 1][j - 1] +
                        u[i + 1][j + 1];
        v[i][j] = 0.4f * u[i][j] + 0.1f * sides + 0.05f * corners;
#else
        v[i][j] = 0.6f * u[i][j] + 0.1f * sides;
#endif
      }
    std::swap(u, v);
  }
}
