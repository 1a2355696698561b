// Which of the host's objects become arguments and results.
// RUN: stencil-translate %s --emit=imported --bind given=7 -- -std=c++20 \
// RUN:   | sed -E 's/%%arg[0-9]+: //g; s/[{]stencil.host_type = "([a-z0-9]+)", stencil.name = "([^"]*)"[}]/\1 \2/g' \
// RUN:   | FileCheck %s
// RUN: stencil-translate %s --emit=imported --bind-at-launch -- -std=c++20 | FileCheck %s --check-prefix=LAUNCH
#include <cstdint>
#include <utility>
#include <vector>

float a[40], b[40];

// CHECK: @dead_counters(memref<40xf32> f32 a) {
void dead_counters() {
  int i;
#pragma stencil
  for (i = 0; i < 40; ++i)
    a[i] = 0;
  for (i = 0; i < 40; ++i)
    b[i] = 0;
}

// CHECK: @live_counter(memref<40xf32> f32 a) -> (i32 i32 i) {
int live_counter() {
  int i;
#pragma stencil
  for (i = 0; i < 40; ++i)
    a[i] = 0;
  return i;
}

// The next round of the outer loop reads it.
// CHECK: @carried(f32 f32 time) -> (f32 f32 time) {
void carried() {
  float time = 0;
  for (int round = 0; round < 3; ++round)
#pragma stencil
  {
    time += 1;
  }
}

// CHECK: @swapped(memref<?xf32> f32 p, memref<?xf32> f32 q) -> (memref<?xf32> buffer p, index offset p) {
float *swapped(float *p, float *q) {
#pragma stencil
  { std::swap(p, q); }
  return p;
}

// CHECK: @returns(i8 u8 level, i1 bool on) -> (i16 i16 return) {
[[stencil::kernel]] short returns(std::uint8_t level, bool on) { return level * on; }

// CHECK: @by_pointer(f32 f32 sum[0], memref<40xf32> f32 a) -> (f32 f32 sum[0]) {
[[stencil::kernel]] void by_pointer(float *sum) {
  for (int i = 0; i < 40; ++i)
    *sum = *sum + a[i];
}

// The first extent of a parameter promises nothing.
// CHECK: @parameter(memref<?xf32> f32 grid)
// CHECK-NOT: stencil.subscript {{.*}} of %c4
// CHECK: stencil.subscript {{.*}} of %c6
[[stencil::kernel]] void parameter(float grid[4][6], int i) { grid[5][5] = 0; }

// CHECK: @rows(memref<?x?xf32> f32 table, i32 i32 i)
[[stencil::kernel]] void rows(float **table, int i) { table[i][i] = 0; }

struct Pair { float x, y; };
struct Cell { float heat[2]; bool wall; };
// CHECK: @structs(memref<?xf32> f32 cells.heat, memref<?xi1> bool cells.wall, i32 i32 i, memref<?xf32> f32 pairs)
[[stencil::kernel]] void structs(Pair *pairs, Cell *cells, int i) {
  pairs[i].y = cells[i].heat[1] * cells[i].wall;
}

struct View { float *data; int n, unused; const char *label; };
static void clear(View view) { for (int i = 0; i < view.n; ++i) view.data[i] = 0; }
// CHECK: @copies(memref<?xf32> f32 view.data, i32 i32 view.n) {
[[stencil::kernel]] void copies(const View &view) { clear(view); }

// CHECK: @two_names(memref<40xf32> f32 a) {
void two_names() {
  float *p = a + 1;
  auto &same = a;
#pragma stencil
  for (int i = 0; i < 39; ++i)
    p[i] = same[i] + a[i];
}

// CHECK: @bound(memref<40xf32> f32 a) {
// CHECK: scf.for %{{.*}} to %c31
void bound(int n, int given) {
  const int end = 2 * n + given;
#pragma stencil bind(n = 12)
  for (int i = 0; i < end; ++i)
    a[i] = 0;
}

// CHECK: @followed(memref<?xf32> f32 v) {
// CHECK: scf.for %{{.*}} to %c24
// LAUNCH: @followed({{.*}}"v.size()"
void followed() {
  int n = 12;
  std::vector<float> v(2 * n);
#pragma stencil
  for (float &x : v)
    x = 0;
}

void change(int &);
// CHECK: @not_followed(i32 i32 n, memref<40xf32> f32 a) {
void not_followed() {
  int n = 12;
  change(n);
#pragma stencil
  for (int i = 0; i < n; ++i)
    a[i] = 0;
}

// CHECK: memref.global "private" constant @weights : memref<4xf32> = dense<[1.0{{.*}}, 2.0{{.*}}, 0.0{{.*}}, 0.0{{.*}}]>
// CHECK: @table(i32 i32 i) -> (f32 f32 return)
constexpr float weights[4] = {1, 2};
[[stencil::kernel]] float table(int i) { return weights[i]; }
