// RUN: stencil-opt %s | stencil-opt | FileCheck %s
// RUN: stencil-opt %s --mlir-print-op-generic | stencil-opt | FileCheck %s

!array = memref<9x11xf32, #stencil.grid<axes [0, 1] origin [0, 2]>>

// CHECK-LABEL: func.func @reduce
// CHECK-SAME: memref<9x11xf32, #stencil.grid<axes[0, 1] origin[0, 2]>>
func.func @reduce(%a: !array, %zero: f32, %least: i32) {
  // CHECK: stencil.sweep (%[[X:.*]] = 1 to 8, %[[Y:.*]] = 2 to 10) reduce(add %[[S:.*]] = %arg1 : f32, maxsi %[[M:.*]] = %arg2 : i32) {
  %sum:2 = stencil.sweep (%x = 1 to 8, %y = 2 to 10) reduce(add %s = %zero : f32, maxsi %m = %least : i32) {
    // CHECK: memref.load %arg0[%[[X]], %[[Y]]]
    %v = memref.load %a[%x, %y] : !array
    %next = arith.addf %s, %v : f32
    // CHECK: stencil.yield %{{.*}}, %[[M]] : f32, i32
    stencil.yield %next, %m : f32, i32
  }
  return
}

// CHECK-LABEL: func.func @everywhere
func.func @everywhere() {
  // CHECK: stencil.sweep (%{{.*}} = 0 to 4, %{{.*}} = *) attributes {label} {
  // CHECK-NEXT: }
  stencil.sweep (%x = 0 to 4, %y = *) attributes {label} {
  }
  return
}

// CHECK-LABEL: func.func @checks
func.func @checks(%i: index, %n: index, %holds: i1) {
  // CHECK: stencil.subscript %arg0 of %arg1
  %index = stencil.subscript %i of %n
  // CHECK: stencil.require %arg2, "out of range"
  stencil.require %holds, "out of range"
  return
}
