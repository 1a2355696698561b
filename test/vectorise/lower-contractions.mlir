// RUN: stencil-opt %s --csl-lower-contractions=dimensions=2 | FileCheck %s --check-prefix=STEP
// RUN: stencil-opt %s --csl-lower-contractions | FileCheck %s
// RUN: stencil-opt %s --csl-lower-contractions=strict | FileCheck %s --check-prefix=STRICT

// Long sums and few results: each result is a dot.
// STEP-LABEL: @long_sums
// STEP:     scf.for
// STEP-NOT: scf.for
// STEP:     linalg.matvec
// CHECK-LABEL: @long_sums
// CHECK-COUNT-2: scf.for
// CHECK:         linalg.dot {{.*}} ins({{.*}} : memref<400xf32
func.func @long_sums(%a: memref<2x400xf32>, %b: memref<400x3xf32>, %c: memref<2x3xf32>) {
  linalg.matmul ins(%a, %b : memref<2x400xf32>, memref<400x3xf32>) outs(%c : memref<2x3xf32>)
  return
}

// Long rows: each term adds a multiple of one row to another, in the order of the terms.
// STEP-LABEL: @long_rows
// STEP: linalg.matvec
// CHECK-LABEL: @long_rows
// CHECK-COUNT-2: scf.for
// CHECK:         linalg.generic {{.*}} iterator_types = ["parallel"]} ins({{.*}}memref<f32{{.*}} outs({{.*}} : memref<200xf32
// STRICT-LABEL: @long_rows
// STRICT: linalg.generic {{.*}} iterator_types = ["parallel"
func.func @long_rows(%a: memref<3x4xf32>, %b: memref<4x200xf32>, %c: memref<3x200xf32>) {
  linalg.matmul ins(%a, %b : memref<3x4xf32>, memref<4x200xf32>) outs(%c : memref<3x200xf32>)
  return
}
