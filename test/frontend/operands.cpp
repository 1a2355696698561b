// Each operand is evaluated once, in C++17's order.
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2
#include <cassert>
#include <cstdio>
#include <span>
#include <utility>
#include <vector>

int a[6][7], ticks;
struct Scale {
  static int twice(int x) { return 2 * x; }
};
static Scale touch() {
  ticks += 100;
  return {};
}
static int stamp(int tick = ++ticks, int line = __builtin_LINE()) {
  return tick * 100 + line;
}
struct Stamped {
  int line = __builtin_LINE();
};

int main() {
  std::vector<int> row(8, 1);
  int table[4] = {1, 2, 3, 4}, old = 1;
#pragma stencil
  for (int t = 0; t < 3; t++) {
    int k = 0, sum = stamp();
    sum += Stamped{}.line;
    sum += touch().twice(t);
    sum += (k++)[table + k];
    sum += k-- ?: 50;
    sum += k++ ?: 70;
    assert(std::exchange(old, t + 5));
    row.at(t);
    sum += std::span(row).subspan(2, t ? std::dynamic_extent : 1).size();
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 7; j++)
        a[i][j] += sum + k + ((i - j) ?: 9);
  }
  std::printf("%d %d\n", ticks, old);
  for (auto &values : a)
    for (int value : values)
      std::printf("%d\n", value);
}
