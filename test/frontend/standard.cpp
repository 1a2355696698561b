// Uses of the standard library for which the importer has no exact model.
// RUN: not stencil-translate %s --emit=imported -- -std=c++20 -ferror-limit=0 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

float a[8];
int calls;

template <class T> struct Counting {
  using value_type = T;
  T *allocate(std::size_t count) { return ++calls, new T[count]; }
  void deallocate(T *memory, std::size_t) { delete[] memory; }
};
// CHECK: :[[#@LINE+2]]:{{.*}} error: 'Counting<float>::allocate' does more than manage memory
// CHECK: note: create the container before the region
[[stencil::kernel]] void counts() { std::vector<float, Counting<float>> v(8); }

template <class T> struct Poisoning : std::allocator<T> {
  template <class U> void construct(U *at) { new (at) U(42); }
};
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'Poisoning<float>::construct' does more
[[stencil::kernel]] void poisons() { std::vector<float, Poisoning<float>> v(8); }

struct Loud { void operator()(float *p) { std::puts("freed"); delete[] p; } };
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'Loud::operator()' does more
[[stencil::kernel]] void deletes() { std::unique_ptr<float[], Loud> p(new float[8]); }

struct Pooled { float v; static void *operator new[](std::size_t) { return ++calls, a; } };
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'Pooled::operator new[]' does more
[[stencil::kernel]] void pools() { auto p = std::make_unique<Pooled[]>(8); }

struct Mortal { float v; ~Mortal() { ++calls; } };
// CHECK: :[[#@LINE+1]]:{{.*}} error: an object of type 'Mortal' has a destructor
[[stencil::kernel]] void destroys(Mortal &m) { std::vector<Mortal> v(8, m); }
// CHECK: :[[#@LINE+1]]:{{.*}} error: an object of type 'Mortal' has a destructor
[[stencil::kernel]] void swaps(Mortal &x, Mortal &y) { std::swap(x, y); }

struct Elsewhere { float v; };
template <> void std::swap<Elsewhere>(Elsewhere &, Elsewhere &) noexcept;
// CHECK: :[[#@LINE+1]]:{{.*}} error: the definition of 'swap' is not in this file
[[stencil::kernel]] void specialises(Elsewhere &x, Elsewhere &y) { std::swap(x, y); }

struct Mixed { float x; int n; } mixed[40];
// CHECK: :[[#@LINE+1]]:{{.*}} error: this is supported only if the bytes lie within one member
[[stencil::kernel]] void spills(int i) { std::memset(&mixed[i].x, 0, 8); }

[[stencil::kernel]] void reuses(std::vector<float> &u) {
  std::vector<float> old = std::move(u);
  // CHECK: :[[#@LINE+1]]:{{.*}} error: 'u' is left empty by a move, and then refilled
  u.assign(8, 0);
}

[[stencil::kernel]] void movesTwice(std::vector<float> &u) {
  std::vector<float> old = std::move(u);
  // CHECK: :[[#@LINE+1]]:{{.*}} error: 'u' is used after it is left empty by a move
  std::vector<float> again = u;
}
