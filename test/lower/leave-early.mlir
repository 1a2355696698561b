// RUN: stencil-opt %s --csl-leave-early | FileCheck %s

// CHECK-LABEL: func @idles
// CHECK: scf.while (%[[T:.*]] = %{{.*}}, %[[GOES:.*]] = %true)
// CHECK: %[[MORE:.*]] = arith.cmpi slt, %[[T]], %c5000
// CHECK: arith.andi %[[MORE]], %[[GOES]]
func.func @idles(%a: memref<5000xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5000 = arith.constant 5000 : index
  %true = arith.constant true
  %false = arith.constant false
  %end = scf.for %t = %c0 to %c5000 step %c1 iter_args(%goes = %true) -> i1 {
    %next = scf.if %goes -> i1 {
      %more = memref.load %a[%t] : memref<5000xi1>
      memref.store %false, %a[%t] : memref<5000xi1>
      scf.yield %more : i1
    } else {
      scf.yield %false : i1
    }
    scf.yield %next : i1
  }
  return
}

// CHECK-LABEL: func @works_on
// CHECK-NOT: scf.while
func.func @works_on(%a: memref<5000xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5000 = arith.constant 5000 : index
  %true = arith.constant true
  %end = scf.for %t = %c0 to %c5000 step %c1 iter_args(%all = %true) -> i1 {
    %own = memref.load %a[%t] : memref<5000xi1>
    %next = arith.andi %all, %own : i1
    memref.store %next, %a[%t] : memref<5000xi1>
    scf.yield %next : i1
  }
  return
}
