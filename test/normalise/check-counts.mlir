// RUN: stencil-opt %s --stencil-check-counts | FileCheck %s

// CHECK-LABEL: func.func @fits
// CHECK-NOT: stencil.require
func.func @fits(%steps: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.index_cast %steps : i32 to index
  scf.for %t = %c0 to %end step %c1 {
    %next = arith.addi %t, %c1 : index
    scf.for %s = %c0 to %next step %c1 {
    }
  }
  return
}

// CHECK-LABEL: func.func @distance
// CHECK: %[[FITS:.*]] = arith.cmpf olt
// CHECK: stencil.require %[[FITS]], "the count of this loop is too large
// CHECK: %[[END:.*]] = arith.select %[[FITS]]
// CHECK: scf.for %{{.*}} to %[[END]]
func.func @distance(%low: i32, %high: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %from = arith.index_cast %low : i32 to index
  %to = arith.index_cast %high : i32 to index
  %distance = arith.subi %to, %from : index
  scf.for %t = %c0 to %distance step %c1 {
  }
  return
}
