// RUN: stencil-opt %s --stencil-hoist-indices | FileCheck %s

// CHECK-LABEL: @position_from_table
// CHECK: memref.load %arg1
// CHECK: scf.for
// CHECK-NEXT: memref.store
func.func @position_from_table(%a: memref<8x8xf32>, %table: memref<2xi32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %j = %c0 to %c8 step %c1 {
    %entry = memref.load %table[%c1] : memref<2xi32>
    %row = arith.index_cast %entry : i32 to index
    memref.store %v, %a[%row, %j] : memref<8x8xf32>
  }
  return
}

// CHECK-LABEL: @table_that_changes
// CHECK: scf.for
// CHECK-NEXT: memref.load
func.func @table_that_changes(%table: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %j = %c0 to %c8 step %c1 {
    %entry = memref.load %table[%c1] : memref<8xi32>
    %twice = arith.addi %entry, %entry : i32
    memref.store %twice, %table[%j] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @buffer_by_point
// CHECK: scf.if
// CHECK-NEXT: memref.store %arg2, %arg0
// CHECK: memref.store %arg2, %arg1
func.func @buffer_by_point(%a: memref<8xf32>, %b: memref<8xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %j = %c0 to %c8 step %c1 {
    %early = arith.cmpi sle, %j, %c1 : index
    %out = arith.select %early, %a, %b : memref<8xf32>
    memref.store %v, %out[%j] : memref<8xf32>
  }
  return
}
