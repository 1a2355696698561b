// RUN: stencil-opt %s --csl-loops-to-linalg --canonicalize --mlir-print-local-scope | FileCheck %s --check-prefixes=ALL,FAST
// RUN: stencil-opt %s --csl-loops-to-linalg=optimise=false --canonicalize --mlir-print-local-scope | FileCheck %s --check-prefixes=ALL,PLAIN

!tile = memref<8x32xi32>

// One op makes all the reductions of a tile.
// ALL-LABEL: @reductions
// ALL-NOT:  scf.for
// ALL:      linalg.generic {{.*}} iterator_types = ["reduction", "reduction"]
// ALL-SAME: outs({{.*}} : memref<i32>, memref<i32>, memref<i32>)
// ALL:      arith.addi
// ALL-NEXT: arith.minsi
// ALL-NEXT: arith.maxui
func.func @reductions(%a: !tile, %start: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %all:3 = scf.for %j = %c0 to %c8 step %c1 iter_args(%s = %start, %l = %start, %m = %start) -> (i32, i32, i32) {
    %row:3 = scf.for %k = %c0 to %c32 step %c1 iter_args(%sum = %s, %least = %l, %most = %m) -> (i32, i32, i32) {
      %v = memref.load %a[%j, %k] : !tile
      %0 = arith.addi %sum, %v : i32
      %1 = arith.minsi %least, %v : i32
      %2 = arith.maxui %most, %v : i32
      scf.yield %0, %1, %2 : i32, i32, i32
    } {stencil.parallel}
    scf.yield %row#0, %row#1, %row#2 : i32, i32, i32
  } {stencil.parallel}
  return %all#0, %all#1, %all#2 : i32, i32, i32
}

// The running value waits in a temporary, which the general path does without.
// ALL-LABEL: @carried
// FAST:      memref.alloc() : memref<64xf32>
// FAST:      scf.for
// FAST:      linalg.generic {{.*}} iterator_types = ["parallel"]
// PLAIN-NOT: memref.alloc
func.func @carried(%a: memref<9x64xf32>, %start: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %c64 = arith.constant 64 : index
  scf.for %j = %c0 to %c64 step %c1 {
    %last = scf.for %k = %c0 to %c9 step %c1 iter_args(%above = %start) -> f32 {
      %0 = memref.load %a[%k, %j] : memref<9x64xf32>
      %1 = arith.addf %above, %0 : f32
      memref.store %1, %a[%k, %j] : memref<9x64xf32>
      scf.yield %1 : f32
    }
  } {stencil.parallel}
  return
}

// The second statement reads what the first may have stored, so it is a second op.
// ALL-LABEL: @dependent
// ALL-COUNT-2: linalg.generic
func.func @dependent(%a: memref<4x64xf32>, %b: memref<64xf32>, %v: f32, %row: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %c64 step %c1 {
    memref.store %v, %a[%c1, %k] : memref<4x64xf32>
    %0 = memref.load %a[%row, %k] : memref<4x64xf32>
    memref.store %0, %b[%k] : memref<64xf32>
  } {stencil.parallel}
  return
}

// ALL-LABEL: @may_be_empty
// ALL:      arith.cmpi sgt
// ALL-NEXT: scf.if
// ALL:      linalg.generic
func.func @may_be_empty(%a: memref<64xf32>, %v: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %end = arith.minsi %n, %c64 : index
  scf.for %k = %c0 to %end step %c1 {
    memref.store %v, %a[%k] : memref<64xf32>
  } {stencil.parallel}
  return
}
