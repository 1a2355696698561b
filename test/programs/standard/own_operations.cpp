// The library's functions run the assignments, constructors, swaps, comparisons
// and conversions that the program gives its own types.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

constexpr int N = 4, M = 6;

struct Capped {
  float v = 1;
  Capped() = default;
  Capped(float v) : v(v) {}
  Capped(const Capped &other) : v(other.v + 10) {}
  Capped &operator=(const Capped &other) {
    if (this != &other)
      v += std::min(other.v, 2.0f);
    return *this;
  }
  operator float() const { return v + 100; }
};

struct Tagged {
  float *data;
  int tag;
  friend void swap(Tagged &x, Tagged &y) { std::swap(x.data, y.data); }
};

struct Half {
  int kept, traded;
};
template <> void std::swap<Half>(Half &x, Half &y) noexcept {
  std::swap(x.traded, y.traded);
}

struct Greedy {
  int v;
  Greedy &operator=(const Greedy &) = default;
  template <class T> Greedy &operator=(T &&other) {
    v = 2 * other.v;
    return *this;
  }
};

enum class Rank { Low, High };
bool operator<(Rank x, Rank y) { return int(x) > int(y); }

struct Stride {
  int by;
};
using Cursor = std::vector<float>::iterator;
Cursor operator+(Cursor at, Stride stride) { return at + 2 * stride.by; }

Capped filled[N][M], copied[N][M], raw[N][M];
std::array<Capped, M> rows[N], assigned[N];
float a[N * M], b[N * M], c[N * M], converted[N][M], built[M];

void elements() {
  Capped five(5);
  std::vector<Capped> outer(M);
#pragma stencil
  {
    for (int i = 0; i < N; ++i) {
      std::fill(filled[i], filled[i] + M, five);
      std::copy_n(filled[i], M, copied[i]);
      std::memcpy((void *)raw[i], filled[i], sizeof raw[i]);
      rows[i].fill(five);
      assigned[i] = rows[i];
      std::fill(converted[i], converted[i] + M, five);
    }
    std::vector<Capped> fresh(M), given(M, five), twin(given);
    fresh = given;
    std::fill(outer.begin(), outer.end(), five);
    given.assign(M, five);
    for (int j = 0; j < M; ++j)
      built[j] = fresh[j].v + outer[j].v + 100 * given[j].v + 10000 * twin[j].v;
  }
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      std::printf("%g %g %g %g %g %g %.9g\n", filled[i][j].v, copied[i][j].v,
                  raw[i][j].v, rows[i][j].v, assigned[i][j].v, converted[i][j],
                  built[j]);
}

void swaps() {
  Tagged u[1] = {{a, 1}}, v[1] = {{b, 2}};
  std::array<Tagged, 1> p = {{{a, 3}}}, q = {{{b, 4}}};
  Tagged pair[2] = {{a, 5}, {b, 6}}, ring[3] = {{a, 7}, {b, 8}, {c, 9}};
  std::array<Half, 1> x = {{{1, 2}}}, y = {{{3, 4}}};
  Greedy g{1}, h{10};
  Rank ranks[] = {Rank::Low, Rank::High}, most, top;
  std::vector<float> line = {1, 2, 3, 4, 5, 6};
#pragma stencil
  {
    std::swap(u, v);
    p.swap(q);
    std::rotate(pair, pair + 1, pair + 2);
    std::rotate(ring, ring + 1, ring + 3);
    x.swap(y);
    std::swap(g, h);
    most = std::max(ranks[0], ranks[1]);
    top = *std::max_element(ranks, ranks + 2);
    for (int k = 0; k < N * M; ++k)
      converted[0][0] += *(line.begin() + Stride{2});
  }
  for (Tagged t : {u[0], v[0], p[0], q[0], pair[0], pair[1], ring[0], ring[2]})
    std::printf("%d %d\n", t.tag, t.data == a ? 1 : t.data == b ? 2 : 3);
  std::printf("%d %d %d %d %d %d %g\n", x[0].kept, x[0].traded, g.v, h.v,
              int(most), int(top), converted[0][0]);
}

int main() {
  elements();
  swaps();
}
