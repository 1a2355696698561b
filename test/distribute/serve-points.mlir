// RUN: stencil-opt %s --stencil-distribute --stencil-serve-points --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=_owned
!grid = memref<8x8xf32, #stencil.grid<axes[0, 1] origin[0, 0]>>

// CHECK: memref<3x5xf32>
// CHECK-SAME: memref<6xi32> {stencil.list_table = {{.*}}slots = 5 : i64, tile = array<i64: 2, 4>
func.func @f(%u: !grid,
             %trace: memref<3x1xf32> {stencil.list = {number = 0, axis = 1, extent = 5}},
             %table: memref<2xi32> {stencil.list_table = {cells = [[0, 0], [1, 0]], values = array<i64: 0>}},
             %x: index, %count: index, %holds: i1) attributes {stencil.tile = array<i64: 2, 4>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %slot = %c0 to %count step %c1 {
    // CHECK: arith.cmpi ult, {{.*}}, %c2
    // CHECK: arith.cmpi ult, {{.*}}, %c4
    // CHECK: scf.if
    // CHECK: memref.load {{.*}} memref<2x4xf32
    %v = stencil.load_owned %u[%x, %x] : !grid
    memref.store %v, %trace[%c0, %slot] : memref<3x1xf32>
    stencil.require %holds, "off the grid"
  // CHECK: } {stencil.likely_trips
  } {stencil.list = 0}
  // CHECK: csl_stencil.all_reduce
  // CHECK: stencil.require {{.*}} "off the grid"
  return
}
