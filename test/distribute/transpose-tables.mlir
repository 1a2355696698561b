// RUN: stencil-opt %s --stencil-transpose-tables | FileCheck %s

// CHECK: @products(%arg0: memref<4x6xf32, strided<[1, 4]>>, %arg1: memref<6x4xf32>,
func.func @products(%rows: memref<4x6xf32>, %columns: memref<6x4xf32>, %out: memref<4xf32>, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %dot = scf.for %l = %c0 to %c6 step %c1 iter_args(%sum = %zero) -> f32 {
      %0 = memref.load %rows[%k, %l] : memref<4x6xf32>
      %1 = memref.load %columns[%l, %k] : memref<6x4xf32>
      %2 = arith.mulf %0, %1 : f32
      %3 = arith.addf %sum, %2 : f32
      scf.yield %3 : f32
    } {stencil.parallel}
    memref.store %dot, %out[%k] : memref<4xf32>
  } {stencil.parallel}
  return
}
