// RUN: stencil-opt %s --stencil-hoist-invariants | FileCheck %s

!grid = memref<8xf32, #stencil.grid<axes [0, -1] origin [0, 0]>>

// CHECK-LABEL: @table
// CHECK:      memref.load %arg1
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: stencil.sweep
// CHECK-NEXT: memref.load %arg0
func.func @table(%a: !grid, %table: memref<4xf32>, %i: index) {
  stencil.sweep (%x = 1 to 8, %y = *) {
    %w = memref.load %table[%i] : memref<4xf32>
    %square = arith.mulf %w, %w : f32
    %far = memref.load %a[%i] : !grid
    %v = arith.mulf %square, %far : f32
    memref.store %v, %a[%x] : !grid
  }
  return
}

// CHECK-LABEL: @written_or_skipped
// CHECK:      scf.for
// CHECK-NEXT: memref.load %arg0
// CHECK-NEXT: memref.load %arg1
func.func @written_or_skipped(%a: memref<4xf32>, %b: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %written = memref.load %a[%c0] : memref<4xf32>
    %skipped = memref.load %b[%n] : memref<4xf32>
    %v = arith.addf %written, %skipped : f32
    memref.store %v, %a[%i] : memref<4xf32>
  }
  return
}
