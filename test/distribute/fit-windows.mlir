// RUN: stencil-opt %s --stencil-distribute --stencil-fit-windows --cse --canonicalize --cse \
// RUN:   | FileCheck %s
// RUN: stencil-opt %s --stencil-distribute --stencil-fit-windows=optimise=false --canonicalize \
// RUN:   | FileCheck %s --check-prefix=PLAIN
!grid = memref<8x8xf32, #stencil.grid<axes[0, 1] origin[0, 0]>>

// Of a window's four lines, a tile can have two. Each has a test and a copy of the body.
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: arith.maxsi
// CHECK: arith.minsi {{.*}}, %c2
// CHECK: arith.cmpi ult, {{.*}}, %c2 {stencil.likelihood = 8.000000e-01
// CHECK: scf.if
// CHECK: stencil.load_owned {{.*}} surely
// CHECK-NEXT: arith.addf
// CHECK: scf.if
// CHECK: stencil.load_owned {{.*}} surely
// CHECK-NOT: load_owned

// PLAIN: scf.for {{.*}} = %c0 to %c4
// PLAIN: arith.cmpi ult, {{.*}}, %c2 {stencil.likelihood = 4.000000e-01
// PLAIN: scf.if
// PLAIN: stencil.load_owned {{.*}} surely
func.func @f(%u: !grid,
             %trace: memref<1xf32> {stencil.list = {number = 0, axis = 0, extent = 5}},
             %table: memref<1xi32> {stencil.list_table = {values = array<i64>, cells = [
               array<i64: 0, 4>, array<i64: 1, 4>, array<i64: 2, 4>, array<i64: 3, 4>]}},
             %x: index, %y: index, %count: index) attributes {stencil.tile = array<i64: 2, 4>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  scf.for %slot = %c0 to %count step %c1 {
    %sum = scf.for %d = %c0 to %c4 step %c1 iter_args(%old = %zero) -> f32 {
      %i = arith.addi %x, %d overflow<nsw> : index
      %v = stencil.load_owned %u[%i, %y] : !grid
      %new = arith.addf %old, %v : f32
      scf.yield %new : f32
    }
    memref.store %sum, %trace[%slot] : memref<1xf32>
  } {stencil.list = 0}
  return
}
