// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --split-input-file --stencil-mem2reg --stencil-simplify --stencil-count-loops --stencil-unify-edges | FileCheck %s --implicit-check-not=arith.select --implicit-check-not=scf.while --implicit-check-not=get_global

static int reflect(int p, int n) {
  while (p < 0 || p >= n)
    p = p < 0 ? -p : 2 * (n - 1) - p;
  return p;
}

// Four spellings are one remainder, and so one load.
// CHECK-LABEL: func @wrap
// CHECK: arith.remsi
// CHECK-NOT: arith.remsi
// CHECK: memref.load
// CHECK-NOT: memref.load
// CHECK: memref.store
[[stencil::kernel]] void wrap(const float *a, float *b) {
  static const int before[6] = {5, 0, 1, 2, 3, 4};
  for (int i = 0; i < 6; ++i)
    b[i] = a[i == 0 ? i + 5 : i - 1] + a[i ? i - 1 : 5] +
           a[i - 1 + 6 * (i < 1)] + a[before[i]];
}

// CHECK-LABEL: func @flat_clamp
// CHECK: arith.maxsi
// CHECK: arith.minsi
[[stencil::kernel]] void flat_clamp(const float *a, float *b) {
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 7; ++j) {
      int here = i * 7 + j;
      b[here] = a[i == 0 ? here : here - 7] + a[here + (j < 6)];
    }
}

// CHECK-LABEL: func @mirror
// CHECK: arith.maxsi
[[stencil::kernel]] void mirror(const float *a, float *b) {
  for (int i = 0; i < 9; ++i)
    b[i] = a[reflect(i - 2, 9)] + a[reflect(i + 2, 9)];
}
