// An object-oriented solver: a virtual material law, a step that builds a fresh
// vector, and time levels that rotate in an array.
#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

constexpr int NX = 9, NY = 13;
using Level = std::vector<float>;

struct Law {
  virtual ~Law() = default;
  virtual float force(float strain) const = 0;
};

struct Softening : Law {
  float stiffness = 0.2f;
  float force(float strain) const override {
    return stiffness * strain / (1 + strain * strain);
  }
};

static void leapfrog(const Law &law, std::array<Level, 3> &u) {
  for (int i = 1; i < NX - 1; ++i)
    for (int j = 1; j < NY - 1; ++j) {
      const int at = i * NY + j;
      float pull = 0;
      for (int step : {-NY, -1, 1, NY})
        pull += law.force(u[1][at + step] - u[1][at]);
      u[2][at] = 2 * u[1][at] - u[0][at] + pull;
    }
  std::rotate(u.begin(), u.begin() + 1, u.end());
}

int main() {
  std::array<Level, 3> u;
  Level dye(NX * NY);
  for (int n = 0; n < NX * NY; ++n) {
    for (int level = 0; level < 3; ++level)
      u[level].push_back((n * n + 11 * n + 5 * level) % 67 / 33.0f - 1);
    dye[n] = (3 * n * n + n) % 41 / 20.0f - 1;
  }

  Softening law;
#pragma stencil name(membrane)
  for (int t = 0; t < 4; ++t) {
    leapfrog(law, u);
    Level fresh = dye;
    for (int i = 1; i < NX; ++i)
      for (int j = 0; j < NY; ++j)
        fresh[i * NY + j] = 0.7f * dye[i * NY + j] + 0.3f * dye[(i - 1) * NY + j];
    dye.swap(fresh);
  }

  for (int n = 0; n < NX * NY; ++n)
    std::printf("%.9g\n%.9g\n%.9g\n", u[0][n], u[1][n], dye[n]);
}
