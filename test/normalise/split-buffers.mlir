// RUN: stencil-opt %s --stencil-split-buffers | FileCheck %s

// CHECK-LABEL: @levels
// CHECK-SAME: %[[FINE:[a-z0-9]+]]: memref<16xf32> {stencil.name = "pool+0", stencil.part = array<i64: 0, 0>}
// CHECK-SAME: %[[COARSE:[a-z0-9]+]]: memref<8xf32> {stencil.name = "pool+20", stencil.part = array<i64: 0, 20>}
// CHECK: memref.load %[[FINE]]
// CHECK: memref.store %{{.*}}, %[[FINE]]
// CHECK: scf.for %[[I:[a-z0-9]+]] =
// CHECK: memref.store %{{.*}}, %[[COARSE]][%[[I]]]
func.func @levels(%pool: memref<?xf32> {stencil.name = "pool"}, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c20 = arith.constant 20 : index
  scf.for %i = %c0 to %c16 step %c1 {
    %old = memref.load %pool[%i] : memref<?xf32>
    memref.store %old, %pool[%i] : memref<?xf32>
  }
  scf.for %i = %c0 to %c8 step %c1 {
    %at = arith.addi %i, %c20 : index
    memref.store %v, %pool[%at] : memref<?xf32>
  }
  return
}

// Two fields of one size have common axes.
// CHECK-LABEL: @fields
// CHECK-NOT: stencil.part
func.func @fields(%pool: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c0 to %c16 step %c1 {
    %at = arith.addi %i, %c16 : index
    %v = memref.load %pool[%i] : memref<?xf32>
    memref.store %v, %pool[%at] : memref<?xf32>
  }
  return
}

// A load that may be in either range keeps them together.
// CHECK-LABEL: @bridged
// CHECK-NOT: stencil.part
func.func @bridged(%pool: memref<?xf32>, %anywhere: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c24 = arith.constant 24 : index
  %v = memref.load %pool[%anywhere] : memref<?xf32>
  scf.for %i = %c0 to %c16 step %c1 {
    memref.store %v, %pool[%i] : memref<?xf32>
  }
  scf.for %i = %c16 to %c24 step %c1 {
    memref.store %v, %pool[%i] : memref<?xf32>
  }
  return
}
