// RUN: stencil-opt %s --split-input-file --verify-diagnostics --csl-linalg-to-loops --csl-compose-views | FileCheck %s

// CHECK-LABEL: @matmul
// CHECK-COUNT-3: scf.for
// CHECK:         arith.mulf
// CHECK-NEXT:    arith.addf
// CHECK-NOT:     linalg
func.func @matmul(%a: memref<2x4xf32>, %b: memref<4x3xf32>, %c: memref<2x3xf32>) {
  linalg.matmul ins(%a, %b : memref<2x4xf32>, memref<4x3xf32>) outs(%c : memref<2x3xf32>)
  return
}

// -----

!part = memref<7xf32, strided<[1], offset: 2>>

// The loop counts from the view's offset, and so needs no addition.
// CHECK-LABEL: @offset
// CHECK:      %[[FIRST:.*]] = arith.constant 2
// CHECK:      %[[END:.*]] = arith.constant 9
// CHECK:      scf.for %[[K:.*]] = %[[FIRST]] to %[[END]]
// CHECK-NEXT:   memref.load %arg0[%[[K]]]
func.func @offset(%a: memref<10xf32>) {
  %part = memref.reinterpret_cast %a to offset: [2], sizes: [7], strides: [1] : memref<10xf32> to !part
  linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]} outs(%part : !part) {
  ^bb0(%old: f32):
    %0 = math.sqrt %old : f32
    linalg.yield %0 : f32
  }
  return
}

// -----

func.func @tensors(%a: tensor<4xf32>, %v: f32) -> tensor<4xf32> {
  // expected-error @+1 {{must work on buffers}}
  %0 = linalg.fill ins(%v : f32) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
