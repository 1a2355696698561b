// RUN: stencil-opt %s --stencil-forward-stores | FileCheck %s

// The host may see either array, and store to one.
// CHECK:      memref.store %arg2, %arg0
// CHECK-NEXT: memref.store %arg2, %arg1
// CHECK-NEXT: stencil.host
// CHECK-NEXT: %[[NEW:.*]] = memref.load %arg0
// CHECK-NEXT: memref.store %[[NEW]], %arg1
// CHECK-NEXT: return %arg2
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %v: f32) -> f32 {
  %0 = arith.constant 0 : index
  memref.store %v, %a[%0] : memref<4xf32>
  memref.store %v, %b[%0] : memref<4xf32>
  stencil.host 0 () writes(%a : memref<4xf32>) {reply_types = [], value_types = []}
  %x = memref.load %a[%0] : memref<4xf32>
  %y = memref.load %b[%0] : memref<4xf32>
  memref.store %x, %b[%0] : memref<4xf32>
  return %y : f32
}
