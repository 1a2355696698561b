// RUN: stencil-opt %s --split-input-file --csl-count-remainders --canonicalize | FileCheck %s

// CHECK-LABEL: @constant
// CHECK:      scf.for {{.*}} iter_args(%[[COUNT:.*]] = %c8_i32)
// CHECK-NEXT:   memref.store %[[COUNT]]
// CHECK-NEXT:   %[[NEXT:.*]] = arith.addi %[[COUNT]], %c1_i32
// CHECK-NEXT:   %[[FULL:.*]] = arith.cmpi eq, %[[NEXT]], %c100_i32
// CHECK-NEXT:   arith.select %[[FULL]], %c0_i32, %[[NEXT]]
func.func @constant(%steps: i32, %out: memref<i32>) {
  %c1 = arith.constant 1 : i32
  %c100 = arith.constant 100 : i32
  %c107 = arith.constant 107 : i32
  scf.for %t = %c107 to %steps step %c1 : i32 {
    %next = arith.addi %t, %c1 overflow<nsw> : i32
    %phase = arith.remsi %next, %c100 : i32
    memref.store %phase, %out[] : memref<i32>
  }
  return
}

// -----

// CHECK-LABEL: @given
// CHECK:     scf.for
// CHECK-NOT:   arith.rem
func.func @given(%steps: i32, %every: i32, %out: memref<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %t = %c0 to %steps step %c1 : i32 {
    %phase = arith.remsi %t, %every : i32
    memref.store %phase, %out[] : memref<i32>
  }
  return
}

// -----

// The remainder of a negative number is negative.
// CHECK-LABEL: @from_anywhere
// CHECK:      scf.for
// CHECK-NEXT:   arith.remsi
func.func @from_anywhere(%first: i32, %steps: i32, %out: memref<i32>) {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  scf.for %t = %first to %steps step %c1 : i32 {
    %phase = arith.remsi %t, %c3 : i32
    memref.store %phase, %out[] : memref<i32>
  }
  return
}
