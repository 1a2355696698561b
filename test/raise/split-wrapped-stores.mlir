// RUN: stencil-opt %s --stencil-split-wrapped-stores --canonicalize | FileCheck %s

// CHECK-LABEL: @push
// CHECK: scf.if
// CHECK-NEXT: %[[AFTER:.*]] = arith.addi %{{.*}}, %c1
// CHECK-NEXT: memref.store %arg1, %arg0[%[[AFTER]]]
// CHECK: scf.if
// CHECK-NEXT: memref.store %arg1, %arg0[%c0]
func.func @push(%a: memref<8xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %after = arith.addi %i, %c1 : index
    %wrapped = arith.remsi %after, %c8 : index
    memref.store %v, %a[%wrapped] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @time_levels
// CHECK-NOT: scf.if
// CHECK: arith.remsi
func.func @time_levels(%a: memref<3xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %t = %c0 to %c3 step %c1 {
    %after = arith.addi %t, %c1 : index
    %level = arith.remsi %after, %c3 : index
    memref.store %v, %a[%level] : memref<3xf32>
  }
  return
}
