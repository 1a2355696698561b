// The launch does not read through a null pointer that the region never follows.
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2
// RUN: env STENCIL_CHECK=1 %compare %s --seeds=1 --exact --with=--fabric=2x2
#include <cstdio>
#include <memory>
#include <vector>

int a[6][7];
enum class Mode { Add, Skip };
struct Extra {
  Mode mode;
  int *bias;
};

static void step(bool wanted, int *count, float *total, const std::vector<int> &gains,
                 const std::unique_ptr<Extra> &extra) {
#pragma stencil
  {
    int more = 1;
    if (wanted) {
      more = gains[0] + (extra->mode == Mode::Add ? *extra->bias : 0);
      ++*count;
      *total = 2.5f;
    }
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 7; j++)
        a[i][j] += more * (i + j);
  }
}

int main() {
  int count = 0, bias = 10;
  float total = 0;
  step(false, nullptr, nullptr, {}, nullptr);
  step(true, &count, &total, {3}, std::make_unique<Extra>(Extra{Mode::Add, &bias}));
  std::printf("%d %g\n", count, total);
  for (auto &row : a)
    for (int value : row)
      std::printf("%d\n", value);
}
// UNSUPPORTED: quick
