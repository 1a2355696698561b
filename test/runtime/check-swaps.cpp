// STENCIL_CHECK follows whatever is swapped, also out of a function that leaves
// by `return`: it passes the right kernel, and sees one that swaps once more.
// RUN: rm -rf %t && mkdir %t && cd %t && stencil-translate %s -o out -- -std=c++20 -DSWAPS=3
// RUN: stencil-translate %s -o other -- -std=c++20 -DSWAPS=4
// RUN: g++ -std=c++20 -Wall -Wextra -Werror -Wno-comment -Wno-unknown-pragmas out/check-swaps.host.cpp $(pkg-config --cflags --libs stencil-runtime)
// RUN: export STENCIL_CHECK=1 && ./a.out structs rows spans returned temporary
// RUN: (set +x; for kind in structs rows spans returned temporary; do \
// RUN:   not env STENCIL_KERNEL_DIR=other ./a.out $kind || exit; done) 2>&1 | FileCheck %s
#include <span>
#include <string_view>
#include <utility>
#include <vector>

using Row = std::vector<float>;
struct Level {
  float time;
};

float grid[20], spare[20];
static void touch() {
  for (int i = 0; i < 20; i++)
    grid[i] = 1;
}

// CHECK: kernel 'structs': STENCIL_CHECK: '{{p|q}}' points to one place
[[stencil::kernel]] void structs(Level *&p, Level *&q) {
  touch();
  p->time += 1;
  for (int t = 0; t < SWAPS; t++)
    std::swap(p, q);
  return;
}

// CHECK-NEXT: kernel 'rows': STENCIL_CHECK: '{{a|b}}' points to one place
[[stencil::kernel]] void rows(std::vector<Row> &a, std::vector<Row> &b) {
  for (int t = 0; t < SWAPS; t++) {
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 4; j++)
        a[i][j] = b[i][j];
    a.swap(b);
  }
  return;
}

// CHECK-NEXT: kernel 'spans': STENCIL_CHECK: 'window.size()' is 4 on the device, but 3 after
[[stencil::kernel]] void spans(std::span<float> &window) {
  touch();
  window = window.first(SWAPS);
  return;
}

// CHECK-NEXT: kernel 'returned': STENCIL_CHECK: the returned value points to one place
[[stencil::kernel]] float *returned(float *p, float *q) {
  for (int t = 0; t < SWAPS; t++) {
    for (int i = 0; i < 20; i++)
      p[i] = q[i];
    std::swap(p, q);
  }
  return p;
}

// The original code frees the memory that the vector had.
// CHECK-NEXT: kernel 'temporary': STENCIL_CHECK: u[0] is 4 on the device, but 3 after
[[stencil::kernel]] void temporary(Row &u, Row &v, Row &w) {
#pragma stencil bind(u.size() = 20, v.size() = 20, w.size() = 20)
  for (int t = 0; t < 3; t++) {
    Row ones(20, 1);
    v = std::move(ones);
    v.swap(w);
  }
  for (int t = 0; t < SWAPS; t++) {
    Row next(20);
    for (int i = 0; i < 20; i++)
      next[i] = u[i] + 1;
    u.swap(next);
  }
}

int main(int count, char **words) {
  Level first{}, second{}, *p = &first, *q = &second;
  std::vector<Row> a(3, Row(4)), b = a;
  std::span<float> window(spare);
  Row u(20), v(20), w(20);
  for (std::string_view kind : std::span(words + 1, count - 1)) {
    if (kind == "structs")
      structs(p, q);
    if (kind == "rows")
      rows(a, b);
    if (kind == "spans")
      spans(window);
    if (kind == "returned")
      returned(spare, v.data());
    if (kind == "temporary")
      temporary(u, v, w);
  }
}
