// RUN: stencil-translate %s --emit=stencil --distribute=0,1 --tile=2x2 -- 2>/dev/null | FileCheck %s
float a[40][40], b[40][40];

// Only the reads of new values are fresh, and the old ones need no snapshot.
// CHECK-LABEL: func.func @forwards
// CHECK-NOT: memref.alloc
// CHECK: stencil.order = array<i64: 0, 1, 1>
// CHECK-COUNT-2: memref.load {{.*}} {stencil.fresh}
// CHECK-NOT: stencil.fresh
// CHECK: return
void forwards(void) {
#pragma stencil
  for (int i = 1; i < 39; ++i)
    for (int j = 1; j < 39; ++j)
      a[i][j] = a[i - 1][j + 1] + a[i][j - 1] + a[i + 1][j - 1] + b[i - 1][j];
}

// CHECK-LABEL: func.func @backwards_along_y
// CHECK: stencil.order = array<i64: 1, 0, -1>
void backwards_along_y(void) {
#pragma stencil
  for (int j = 38; j >= 0; --j)
    for (int i = 1; i < 39; ++i)
      a[i][j] = a[i - 1][j + 1] + a[i + 1][j + 1];
}

// A value that is only delayed needs no order.
// CHECK-LABEL: func.func @delayed
// CHECK-NOT: stencil.order
// CHECK: return
void delayed(void) {
#pragma stencil
  for (int i = 0; i < 40; ++i) {
    float left = 0;
    for (int j = 0; j < 40; ++j) {
      float old = a[i][j];
      a[i][j] -= left;
      left = old;
    }
  }
}

// Each element gets its three terms from sweeps; no grid loop is unrolled.
// CHECK-LABEL: func.func @fluxes
// CHECK-NOT: stencil.order
// CHECK-DAG: stencil.sweep (%{{.*}} = 0 to 1, %{{.*}} = 0 to 40)
// CHECK-DAG: stencil.sweep (%{{.*}} = 1 to 40, %{{.*}} = 0 to 40)
// CHECK-DAG: stencil.sweep (%{{.*}} = 0 to 39, %{{.*}} = 0 to 40)
// CHECK-DAG: stencil.sweep (%{{.*}} = 39 to 40, %{{.*}} = 0 to 40)
// CHECK-NOT: stencil.sweep
void fluxes(void) {
  static const int step[2] = {1, -1};
#pragma stencil
  for (int i = 0; i < 40; ++i)
    for (int j = 0; j < 40; ++j)
      for (int side = 0; side < 2; ++side)
        a[(i + step[side] + 40) % 40][j] += b[i][j];
}
