// Which object a name or an operand means.
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2
#include <cstdio>
#include <tuple>

enum { N = 6, M = 7 };
int a[N][M];
struct Point {
  int x, y;
};
struct Total {
  int sum;
  void operator+=(int more) { sum += more; }
};
static void retune(const int (&table)[3]) { const_cast<int &>(table[1]) += 7; }

int main() {
  Point point{1, 2};
  int ends[2] = {3, 4}, left = 5, right = 6, weights[3] = {1, 2, 3};
  float gain = 1;
  std::pair<int, int> pair{7, 8};
  auto &[x, y] = point;
  auto &[low, high] = ends;
  auto &[first, second] = pair;
  auto [one, other] = std::tie(left, right);
  auto [copied, unused] = point;
  Point points[3] = {{1, 1}, {2, 2}, {3, 3}};
  Total totals[3] = {};
  int &again = x;
  auto before = [gain] { return gain; };
  const float &lent = gain;
  const_cast<float &>(lent) = 50;

#pragma stencil
  for (int t = 0; t < 3; t++) {
    x += 1;
    again *= 2;
    high += ends[0];
    pair.second += first;
    other += left;
    retune(weights);
    // The right side comes first, whatever the operator is.
    int k = 0;
    points[k++] = points[k + 1];
    totals[k++] += k + t;
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        a[i][j] += point.x * i + y + ends[1] * j + second + right + copied +
                   weights[1] + before() + gain;
  }
  std::printf("%d %d %d %d %d\n", point.x, ends[1], second, right, weights[1]);
  std::printf("%d %d\n", points[0].x, totals[1].sum);
  for (auto &row : a)
    for (int value : row)
      std::printf("%d\n", value);
}
