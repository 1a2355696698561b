// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --pass-pipeline='builtin.module(builtin.module(stencil-normalise))' | FileCheck %s

// The pointer is to the first point inside a halo, and rows are padded to 16.
// CHECK-LABEL: @interior
// CHECK-SAME: memref<6x8xf32> {stencil.host = {end = 70 : i64, first = -16 : i64, offset = -17 : i64, strides = array<i64: 16, 1>}
[[stencil::kernel]] void interior(float *a, float *b) {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 6; ++j)
      b[i * 16 + j] = a[(i - 1) * 16 + j] + a[(i + 1) * 16 + j] + a[i * 16 + j - 1] + a[i * 16 + j + 1];
}

// CHECK-LABEL: @row_pointers
// CHECK-SAME: memref<5x7xf32> {stencil.host = {end = 7 : i64, first = 1 : i64, offset = 0 : i64, strides = array<i64: 0, 1>}
[[stencil::kernel]] void row_pointers(float **a) {
  for (int i = 0; i < 4; ++i)
    for (int j = 1; j < 7; ++j)
      a[i][j] = a[i + 1][j];
}

// Under its guard, the load stays inside the user's 20 elements.
// CHECK-LABEL: @guarded
// CHECK-SAME: memref<4x5xf32> {stencil.host = {end = 20 : i64, first = 0 : i64
[[stencil::kernel]] void guarded(float *a) {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 5; ++j)
      a[i * 5 + j] = i < 3 ? a[(i + 1) * 5 + j] : 0;
}

// CHECK-LABEL: @run_time_row
// CHECK: stencil.require %{{.*}}, "a subscript of 'a' is outside 0 to 3"
// CHECK: %[[LOW:.*]] = arith.maxsi
// CHECK: %[[ROW:.*]] = arith.minsi %[[LOW]], %c3
// CHECK: scf.for
// CHECK: memref.store %{{.*}}[%[[ROW]], %
[[stencil::kernel]] void run_time_row(float (&a)[4][5], int row) {
  for (int j = 0; j < 5; ++j)
    a[row][j] = 0;
}

// The slabs at the two ends of a row are no planes.
// CHECK-LABEL: @slabs
// CHECK-SAME: memref<6x64xf32>
[[stencil::kernel]] void slabs(float *a) {
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 27; j++)
      a[i * 64 + j] += 1;
  for (int i = 0; i < 6; i++)
    for (int j = 27; j < 37; j++)
      a[i * 64 + j] -= 3;
  for (int i = 0; i < 6; i++)
    for (int j = 37; j < 64; j++)
      a[i * 64 + j] *= 2;
}
