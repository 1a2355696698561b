// Numbers keep the semantics of C.
// RUN: stencil-translate %s --emit=imported -- -std=c++20 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t
#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>

// CHECK-LABEL: @promotes
// CHECK: arith.extui %{{.*}} : i8 to i32
// CHECK: arith.extsi %{{.*}} : i16 to i32
// CHECK: arith.addi {{.*}} overflow<nsw> : i32
// CHECK: arith.trunci %{{.*}} : i32 to i8
[[stencil::kernel]] unsigned char promotes(unsigned char x, short y) { return x + y; }

// CHECK-LABEL: @wraps
// CHECK: arith.muli %{{[a-z0-9]+}}, %{{[a-z0-9]+}} : i32
// CHECK: arith.divui
// CHECK: arith.shrui
// CHECK: arith.cmpi ult
[[stencil::kernel]] bool wraps(unsigned x, unsigned y) { return (x * y / y >> 3) < x; }

// CHECK-LABEL: @doubles
// CHECK: arith.extf %{{.*}} : f32 to f64
// CHECK: arith.mulf {{.*}} : f64
// CHECK: arith.truncf
[[stencil::kernel]] float doubles(float x) { return 0.1 * x; }

// The host rounds to half precision once, at the end.
// CHECK-LABEL: @halves
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NOT: arith.truncf
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: arith.truncf
[[stencil::kernel]] _Float16 halves(_Float16 x, _Float16 y) { return x * y + x; }

// With a NaN, std::min and std::max give their first argument.
// CHECK-LABEL: @smaller
// CHECK: %[[LESS:.*]] = arith.cmpf olt, %arg1, %arg0
// CHECK: arith.select %[[LESS]], %arg1, %arg0
[[stencil::kernel]] float smaller(float x, float y) { return std::min(x, y); }
// CHECK-LABEL: @larger
// CHECK: %[[LESS:.*]] = arith.cmpf olt, %arg0, %arg1
// CHECK: arith.select %[[LESS]], %arg1, %arg0
[[stencil::kernel]] float larger(float x, float y) { return std::max(x, y); }

// CHECK-LABEL: @functions
// CHECK: math.sqrt {{.*}} : f32
// CHECK: math.exp {{.*}} : f32
// CHECK: math.copysign
// CHECK: arith.constant 3.40282347E+38
// CHECK: arith.minnumf
[[stencil::kernel]] float functions(float x) {
  return fminf(std::copysign(std::sqrt(x), expf(x)), std::numeric_limits<float>::max());
}

// CHECK-LABEL: @short_circuits
// CHECK: scf.if
// CHECK: arith.divsi
// CHECK: else
[[stencil::kernel]] bool short_circuits(int x, int y) { return y && x / y; }

// CHECK-LABEL: @asserts
// CHECK: scf.if
// CHECK-NEXT: stencil.host
// CHECK: scf.for
// CHECK-NOT: stencil.host
// CHECK: return
[[stencil::kernel]] void asserts(int x, float *u) {
  assert(x > 0);
  for (int i = 0; i < 40; i++) {
    // WARNING: :[[#@LINE+1]]:{{.*}} warning: assertions are not checked on the device
    assert(u[i] > 0);
    u[i] = x;
  }
}
