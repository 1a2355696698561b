// Modern C++: spans for rows, views for indices, algorithms for whole arrays.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

constexpr int rows = 9, cols = 16;

static void smooth(std::span<const float> in, std::span<float> out) {
  for (int r : std::views::iota(1, rows - 1)) {
    auto above = in.subspan((r - 1) * cols, cols);
    auto here = in.subspan(r * cols, cols);
    auto result = out.subspan(r * cols).first(cols);
    for (std::size_t c = 1; c + 1 < here.size(); ++c)
      result[c] = 0.4f * above[c] + 0.3f * (here[c - 1] + here[c + 1]);
  }
}

int main() {
  std::vector<float> level(rows * cols), smoothed(rows * cols);
  std::vector<float> source(rows * cols);
  for (int n = 0; n < rows * cols; ++n) {
    level[n] = (n * n + 3 * n) % 71 / 35.0f - 1;
    source[n] = (5 * n * n + n) % 59 / 29.0f - 1;
  }

  float total = 0;
#pragma stencil name(algorithms)
  for (int step = 0; step < 3; ++step) {
    std::ranges::fill(smoothed, 0.25f);
    smooth(level, smoothed);
    std::copy_n(smoothed.begin() + cols, cols, smoothed.begin());
    std::transform(smoothed.begin(), smoothed.end(), source.begin(),
                   level.begin(), [](float s, float q) { return s + 0.1f * q; });
    for (float &q : source)
      q *= 0.9f;
    total += std::accumulate(level.cbegin(), level.cend(), 0.0f) / 16;
  }

  for (int n = 0; n < rows * cols; ++n)
    std::printf("%.9g\n%.9g\n", level[n], source[n]);
  std::printf("%.9g\n", total);
}
