// Heat spreads from a hot block through a box whose walls stay cold.
#include <cstdio>
#include <utility>

constexpr int NX = 12, NY = 12, NZ = 32;
static float a[NX][NY][NZ], b[NX][NY][NZ];

int main() {
  for (int i = 4; i < 8; i++)
    for (int j = 4; j < 8; j++)
      for (int k = 12; k < 20; k++)
        a[i][j][k] = 100.0f;

  auto *u = a, *next = b;
  int steps = 20;
  float alpha = 0.1f;

#pragma stencil name(heat)
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          next[i][j][k] = (1 - 6 * alpha) * u[i][j][k] +
                          alpha * (u[i - 1][j][k] + u[i + 1][j][k] +
                                   u[i][j - 1][k] + u[i][j + 1][k] +
                                   u[i][j][k - 1] + u[i][j][k + 1]);
    std::swap(u, next);
  }

  std::printf("centre after %d steps: %.2f\n", steps, u[6][6][16]);
}
