// RUN: stencil-opt %s --stencil-fold-linear-terms --canonicalize | FileCheck %s
// RUN: stencil-opt %s --stencil-fold-linear-terms=pairs --canonicalize | FileCheck %s --check-prefix=PAIRS

!row = memref<8xf32>

// 2 * (w * a - w * b) / 4 + c
// CHECK-LABEL: @equal_weights
// CHECK:      %[[HALF:.*]] = arith.constant 5.0{{0*}}e-01
// CHECK:      %[[WEIGHT:.*]] = arith.mulf %arg3, %[[HALF]]
// CHECK:      scf.for
// CHECK-NEXT: %[[A:.*]] = memref.load %arg0
// CHECK-NEXT: %[[B:.*]] = memref.load %arg1
// CHECK-NEXT: %[[C:.*]] = memref.load %arg2
// CHECK-NEXT: %[[PAIR:.*]] = arith.subf %[[A]], %[[B]]
// CHECK-NEXT: %[[SCALED:.*]] = arith.mulf %[[PAIR]], %[[WEIGHT]]
// CHECK-NEXT: arith.addf %[[C]], %[[SCALED]]
// CHECK-NEXT: memref.store
func.func @equal_weights(%as: !row, %bs: !row, %cs: !row, %w: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %four = arith.constant 4.0 : f32
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %as[%i] : !row
    %b = memref.load %bs[%i] : !row
    %c = memref.load %cs[%i] : !row
    %0 = arith.mulf %w, %a : f32
    %1 = arith.mulf %w, %b : f32
    %2 = arith.subf %0, %1 : f32
    %3 = arith.mulf %two, %2 : f32
    %4 = arith.divf %3, %four : f32
    %5 = arith.addf %4, %c : f32
    memref.store %5, %cs[%i] : !row
  } {stencil.parallel}
  return
}

// An infinite `a` must still give a NaN.
// CHECK-LABEL: @cancelled_term_stays
// CHECK:      %[[ZERO:.*]] = arith.constant 0.0
// CHECK:      %[[A:.*]] = memref.load
// CHECK-NEXT: arith.mulf %[[A]], %[[ZERO]]
func.func @cancelled_term_stays(%as: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %as[%i] : !row
    %0 = arith.subf %a, %a : f32
    memref.store %0, %as[%i] : !row
  } {stencil.parallel}
  return
}

// CHECK-LABEL: @shared_factor
// CHECK-COUNT-3: arith.mulf
// CHECK-NOT:     arith.mulf
func.func @shared_factor(%as: !row, %bs: !row, %cs: !row, %w: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %as[%i] : !row
    %b = memref.load %bs[%i] : !row
    %c = memref.load %cs[%i] : !row
    %0 = arith.mulf %w, %a : f32
    %1 = arith.mulf %0, %b : f32
    %2 = arith.mulf %w, %c : f32
    %3 = arith.mulf %b, %2 : f32
    memref.store %1, %as[%i] : !row
    memref.store %3, %cs[%i] : !row
  } {stencil.parallel}
  return
}

// Elements 0 and 2 lie in opposite banks, and so do 1 and 3.
// PAIRS-LABEL: @opposite_banks
// PAIRS:      %[[A:.*]] = memref.load
// PAIRS-NEXT: %[[B:.*]] = memref.load
// PAIRS-NEXT: %[[C:.*]] = memref.load
// PAIRS-NEXT: %[[D:.*]] = memref.load
// PAIRS-NEXT: %[[EVEN:.*]] = arith.addf %[[A]], %[[C]]
// PAIRS-NEXT: %[[ODD:.*]] = arith.subf %[[B]], %[[D]]
// PAIRS-NEXT: arith.addf %[[EVEN]], %[[ODD]]
func.func @opposite_banks(%as: memref<8x4xf32>, %bs: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %as[%i, %c0] : memref<8x4xf32>
    %b = memref.load %as[%i, %c1] : memref<8x4xf32>
    %c = memref.load %as[%i, %c2] : memref<8x4xf32>
    %d = memref.load %as[%i, %c3] : memref<8x4xf32>
    %0 = arith.addf %a, %b : f32
    %1 = arith.addf %0, %c : f32
    %2 = arith.subf %1, %d : f32
    memref.store %2, %bs[%i] : !row
  } {stencil.parallel}
  return
}
