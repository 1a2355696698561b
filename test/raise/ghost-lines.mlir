// RUN: stencil-opt %s --stencil-ghost-lines --canonicalize | FileCheck %s

// CHECK-LABEL: @wrap_and_clamp
// CHECK-SAME: %[[A:.*]]: memref<10xf32> {stencil.ghosts = array<i64: 1, 1>, stencil.read_only}
// CHECK: %[[FIRST:.*]] = memref.load %[[A]][%c1]
// CHECK-NEXT: memref.store %[[FIRST]], %[[A]][%c0]
// CHECK: memref.store %{{.*}}, %[[A]][%c9]
// CHECK: scf.for %[[I:.*]] = %c0
// CHECK-NOT: arith.remsi
// CHECK: memref.load %[[A]][%[[I]]]
func.func @wrap_and_clamp(%a: memref<8xf32>, %b: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %after = arith.addi %i, %c1 : index
    %wrapped = arith.remsi %after, %c8 : index
    %before = arith.subi %i, %c1 : index
    %clamped = arith.maxsi %before, %c0 : index
    %right = memref.load %a[%wrapped] : memref<8xf32>
    %left = memref.load %a[%clamped] : memref<8xf32>
    %sum = arith.addf %left, %right : f32
    memref.store %sum, %b[%i] : memref<8xf32>
  }
  return
}

// The last point must see what the first one stored.
// CHECK-LABEL: @in_place
// CHECK-NOT: stencil.ghosts
// CHECK: arith.remsi
func.func @in_place(%a: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %after = arith.addi %i, %c1 : index
    %wrapped = arith.remsi %after, %c8 : index
    %right = memref.load %a[%wrapped] : memref<8xf32>
    memref.store %right, %a[%i] : memref<8xf32>
  }
  return
}
