// RUN: stencil-opt %s --stencil-trim-padding | FileCheck %s

// Only the array whose padding nothing touches is trimmed.
// CHECK: func.func @wrap(%arg0: memref<8xf32>, %arg1: memref<12xf32>, %arg2: memref<12xf32>)
func.func @wrap(%a: memref<12xf32>, %touched: memref<12xf32>, %plain: memref<12xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c11 = arith.constant 11 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %after = arith.addi %i, %c1 : index
    %wrapped = arith.remsi %after, %c8 : index
    %v = memref.load %plain[%i] : memref<12xf32>
    memref.store %v, %a[%wrapped] : memref<12xf32>
    memref.store %v, %touched[%wrapped] : memref<12xf32>
    memref.store %v, %touched[%c11] : memref<12xf32>
  }
  return
}
