// RUN: stencil-opt %s --stencil-split-arrays | FileCheck %s
!grid = memref<4x6xf64, #stencil.grid<axes[0, 1] origin[0, 0]>>

// CHECK: @f(%[[A:.*]]: memref<2x4x6xf32, #stencil.grid<axes[1, 2] origin[0, 0]>> {stencil.pairs}
func.func @f(%a: !grid, %h: f64) -> f64 {
  %c0 = arith.constant 0 : index
  // An array of control code stays exact.
  // CHECK: memref.alloca() : memref<3xf64>
  %kept = memref.alloca() : memref<3xf64>
  memref.store %h, %kept[%c0] : memref<3xf64>
  stencil.sweep (%x = 0 to 4, %y = 0 to 6) {
    // CHECK: %[[HIGH:.*]] = memref.load %[[A]][%c0
    // CHECK: %[[LOW:.*]] = memref.load %[[A]][%c1
    // CHECK: stencil.join %[[HIGH]], %[[LOW]]
    %old = memref.load %a[%x, %y] : !grid
    // So does a test on a counter.
    // CHECK: arith.sitofp {{.*}} to f64
    %i = arith.index_cast %x : index to i32
    %count = arith.sitofp %i : i32 to f64
    %place = arith.mulf %count, %h : f64
    %near = arith.cmpf olt, %place, %h : f64
    %new = arith.select %near, %old, %h : f64
    // CHECK: arith.select
    // CHECK-NEXT: stencil.split
    // CHECK-COUNT-2: memref.store {{.*}} : memref<2x4x6xf32
    memref.store %new, %a[%x, %y] : !grid
  }
  // CHECK-COUNT-2: arith.extf
  // CHECK: arith.addf {{.*}} : f64
  %corner = memref.load %a[%c0, %c0] : !grid
  return %corner : f64
}
