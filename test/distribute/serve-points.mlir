// RUN: stencil-opt %s --stencil-distribute --stencil-fit-windows --stencil-serve-points \
// RUN:   --canonicalize --cse | FileCheck %s --implicit-check-not=_owned --implicit-check-not=math.
!grid = memref<8x8xf32, #stencil.grid<axes[0, 1] origin[0, 0]>>

// A slot has four words: the weight, the two places in the tile, and the test.
// CHECK: memref<3x5xf32>
// CHECK-SAME: memref<21xi32> {stencil.list_table = {{.*}}slots = 5 : i64, tile = array<i64: 2, 4>
// CHECK-SAME: op = "column"
func.func @f(%u: !grid,
             %trace: memref<3x1xf32> {stencil.list = {number = 0, axis = 1, extent = 5}},
             %table: memref<2xi32> {stencil.list_table = {
               cells = [array<i64: 0, 0>], values = array<i64: 0>, points = 5}},
             %count: index, %holds: i1 {stencil.host_type = "bool"})
    attributes {stencil.tile = array<i64: 2, 4>, stencil.formulas = [{op = "point", type = "i64"}]} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %slot = %c0 to %count step %c1 {
    %at = arith.addi %slot, %c1 overflow<nsw> : index
    %word = memref.load %table[%at] : memref<2xi32>
    %x = arith.index_cast %word : i32 to index
    %real = arith.sitofp %word : i32 to f32
    %weight = math.sqrt %real : f32
    // CHECK: arith.cmpi ne
    // CHECK: scf.if
    // CHECK: memref.load {{.*}} memref<2x4xf32
    %v = stencil.load_owned %u[%x, %x] : !grid
    // CHECK: arith.mulf
    %term = arith.mulf %v, %weight : f32
    memref.store %term, %trace[%c0, %slot] : memref<3x1xf32>
    stencil.store_owned %weight, %u[%x, %x] : !grid
    stencil.require %holds, "off the grid"
  // CHECK: } {stencil.likely_trips
  } {stencil.list = 0}
  // CHECK: csl_stencil.all_reduce
  // CHECK: stencil.require {{.*}} "off the grid"
  return
}
