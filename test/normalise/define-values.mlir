// RUN: stencil-opt %s --stencil-define-values --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @stand_ins
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: arith.select %arg0, %arg1, %arg1
// CHECK: return %[[ZERO]]
func.func @stand_ins(%c: i1, %a: memref<?xf32>) -> (f32, memref<?xf32>) {
  %x = ub.poison : f32
  %none = ub.poison : memref<?xf32>
  %p = arith.select %c, %a, %none : memref<?xf32>
  return %x, %p : f32, memref<?xf32>
}

// -----

func.func @never_set(%i: index) -> f32 {
  %none = ub.poison : memref<?xf32>
  // expected-error @below {{a pointer may be used before it is set}}
  // expected-note @below {{initialise the pointer}}
  %x = memref.load %none[%i] : memref<?xf32>
  return %x : f32
}
