// RUN: stencil-translate %s --emit=imported -- -std=c++20 | stencil-opt --stencil-mem2reg --stencil-simplify --stencil-count-loops -o %t
// RUN: stencil-opt %t --stencil-merge-tiles | FileCheck %s
// RUN: stencil-opt %t --stencil-merge-tiles=strict | FileCheck %s --check-prefix=STRICT

// CHECK: scf.for %{{.*}} = %c0 to %c6 step %c1
// CHECK: scf.for %{{.*}} = %c1 to %c10 step %c1
// CHECK-NOT: scf.{{for|if}}

// Moving the tiles inwards would reorder the sum.
// STRICT: scf.for %{{.*}} = %c1 to %c10 step %c4
[[stencil::kernel]] void total(float (&a)[6][10], float &sum) {
  for (int jj = 1; jj < 10; jj += 4)
    for (int i = 0; i < 6; ++i)
      for (int j = jj; j < jj + 4 && j < 10; ++j)
        sum += a[i][j];
}
