// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --stencil-mem2reg --stencil-simplify --stencil-count-loops -o %t
// RUN: stencil-opt %t --stencil-unroll | FileCheck %s --implicit-check-not=scf.for --implicit-check-not=get_global
// RUN: not stencil-opt %t --stencil-unroll=most-ops=10 2>&1 | FileCheck %s --check-prefix=LIMIT

// The offset goes, although the loops over the grid and over time are shorter.
// CHECK-COUNT-2: scf.for
// CHECK-COUNT-3: memref.load
// LIMIT: error: unrolling this loop takes the kernel past the limit of 10 operations
// LIMIT: note: use a smaller stencil
constexpr float weight[3] = {0.25f, 0.5f, 0.125f};
[[stencil::kernel]] void filter(const float *a, float *b) {
  for (int t = 0; t < 2; ++t)
    for (int i = 0; i < 2; ++i) {
      float sum = t;
      for (int r = 0; r < 3; ++r)
        sum += weight[r] * a[i + r];
      b[i] = sum;
    }
}
