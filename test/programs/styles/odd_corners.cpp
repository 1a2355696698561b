// A counter that wraps round, a constant pointer to a function, a copy that is
// elided, a named reference to the larger of two values, and `*iterator++`.
#include <algorithm>
#include <cstdio>
#include <vector>

struct Marked {
  float value;
  Marked(float value) : value(value) {}
  Marked(const Marked &other) : value(other.value + 100) {}
};

static Marked doubled(float value) {
  Marked result(value);
  result.value *= 2;
  return result;
}

static float half(float value) { return value / 2; }
static float (*const law)(float) = half;
static float a[6][6], b[6][6];

int main() {
  for (int at = 0; at < 36; at++)
    a[at / 6][at % 6] = at * at % 11;

#pragma stencil
  for (unsigned char t = 10; t < 250; t += 100)
    for (int i = 1; i < 6; i++)
      for (int j = 0; j < 6; j++) {
        const float &larger = std::max(a[i - 1][j], a[i][j]);
        b[i][j] += t + law(larger) + doubled(larger).value;
      }

  std::vector<float> flat(40);
  auto out = flat.begin();
#pragma stencil
  {
    std::advance(out, 2);
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        *out++ = a[i][j];
  }

  std::printf("%g %g %td\n", flat[8], flat[35], out - flat.begin());
  for (auto &row : b)
    for (float value : row)
      std::printf("%g\n", value);
}
