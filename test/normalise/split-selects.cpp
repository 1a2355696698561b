// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --stencil-mem2reg --stencil-simplify --stencil-count-loops --stencil-split-selects | FileCheck %s --implicit-check-not=arith.select

// CHECK: %[[FORWARD:.*]] = arith.cmpf ogt
// CHECK: scf.if %[[FORWARD]] -> (f32) {
// CHECK:   memref.load
// CHECK: } else {
// CHECK:   memref.load
[[stencil::kernel]] void upwind(const float *q, const float *wind, float *flux) {
  for (int i = 1; i < 9; ++i)
    flux[i] = q[wind[i] > 0 ? i - 1 : i + 1];
}
