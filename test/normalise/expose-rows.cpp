// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --stencil-mem2reg --stencil-simplify --stencil-count-loops --stencil-expose-rows | FileCheck %s --implicit-check-not=arith.div --implicit-check-not=arith.rem

// CHECK: scf.for %{{.*}} = %c0 to %c6 step %c1
// CHECK: scf.for %{{.*}} = %c0 to %c10 step %c1
[[stencil::kernel]] void collapsed(float (&a)[6][10]) {
  for (int n = 0; n < 60; ++n)
    a[n / 10][n % 10] *= 2;
}
