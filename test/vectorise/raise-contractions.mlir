// RUN: stencil-opt %s --csl-loops-to-linalg --csl-raise-contractions | FileCheck %s

// The loop over the terms is outermost, and a factor is loaded early.
// CHECK-LABEL: @matmul
// CHECK-NOT: scf.for
// CHECK: linalg.matmul {{.*}} ins({{.*}} : memref<6x5xf32, strided<[5, 1]>>, memref<5x20xf32, strided<[20, 1]>>)
func.func @matmul(%a: memref<6x5xf32>, %b: memref<5x20xf32>, %c: memref<6x20xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c20 = arith.constant 20 : index
  scf.for %k = %c0 to %c5 step %c1 {
    scf.for %m = %c0 to %c6 step %c1 {
      %left = memref.load %a[%m, %k] : memref<6x5xf32>
      scf.for %n = %c0 to %c20 step %c1 {
        %right = memref.load %b[%k, %n] : memref<5x20xf32>
        %old = memref.load %c[%m, %n] : memref<6x20xf32>
        %0 = arith.mulf %right, %left : f32
        %1 = arith.addf %0, %old : f32
        memref.store %1, %c[%m, %n] : memref<6x20xf32>
      } {stencil.parallel}
    } {stencil.parallel}
  }
  return
}

// A vector times a matrix, summed in a variable.
// CHECK-LABEL: @matvec
// CHECK-NOT: scf.for
// CHECK: linalg.matvec {{.*}} ins({{.*}} : memref<20x5xf32, strided<[1, 20]>>, memref<5xf32, strided<[1]>>)
func.func @matvec(%x: memref<5xf32>, %b: memref<5x20xf32>, %y: memref<20xf32>, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c20 = arith.constant 20 : index
  scf.for %n = %c0 to %c20 step %c1 {
    %sum = scf.for %k = %c0 to %c5 step %c1 iter_args(%partial = %zero) -> f32 {
      %left = memref.load %x[%k] : memref<5xf32>
      %right = memref.load %b[%k, %n] : memref<5x20xf32>
      %0 = arith.mulf %left, %right : f32
      %1 = arith.addf %partial, %0 : f32
      scf.yield %1 : f32
    } {stencil.parallel}
    memref.store %sum, %y[%n] : memref<20xf32>
  } {stencil.parallel}
  return
}

#each = affine_map<(i, k) -> (i, k)>
#rows = {indexing_maps = [#each, #each, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
#all = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}

// CHECK-LABEL: @others
// CHECK: linalg.dot
// CHECK: linalg.contract
// CHECK: linalg.generic
// CHECK: arith.subf
func.func @others(%x: memref<9xi32>, %norm: memref<i32>, %a: memref<4x9xf32>, %y: memref<4xf32>) {
  linalg.generic #all ins(%x : memref<9xi32>) outs(%norm : memref<i32>) {
  ^bb0(%in: i32, %out: i32):
    %0 = arith.muli %in, %in : i32
    %1 = arith.addi %out, %0 : i32
    linalg.yield %1 : i32
  }
  linalg.generic #rows ins(%a, %a : memref<4x9xf32>, memref<4x9xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%left: f32, %right: f32, %out: f32):
    %0 = arith.mulf %left, %right : f32
    %1 = arith.addf %out, %0 : f32
    linalg.yield %1 : f32
  }
  linalg.generic #rows ins(%a, %a : memref<4x9xf32>, memref<4x9xf32>) outs(%y : memref<4xf32>) {
  ^bb0(%left: f32, %right: f32, %out: f32):
    %0 = arith.mulf %left, %right : f32
    %1 = arith.subf %0, %out : f32
    linalg.yield %1 : f32
  }
  return
}
