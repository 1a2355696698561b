// RUN: stencil-opt %s --csl-loops-to-linalg --csl-tile-strips --csl-compose-views --csl-vectorise \
// RUN:   --csl-lower-vector-ops --csl-linalg-to-loops --canonicalize --cse | FileCheck %s
// RUN: stencil-opt %s --csl-loops-to-linalg=strict --csl-tile-strips=strict --csl-compose-views --csl-vectorise=strict \
// RUN:   --csl-lower-vector-ops --csl-linalg-to-loops --canonicalize | FileCheck %s --check-prefix=STRICT

!row = memref<64xf32>

// The sum is built in the destination, and only unusual divisors get a loop.
// CHECK-LABEL: @statements
// CHECK:     csl.builtin fadds(%[[OUT:[a-z_0-9]*]],
// CHECK:     csl.builtin fmacs(%[[OUT]], %[[OUT]],
// CHECK:     %[[UNUSUAL:.*]] = arith.cmpf oge, {{.*}} {csl.rare}
// CHECK:     scf.if %[[UNUSUAL]]
// CHECK:     scf.for
// CHECK:     arith.divf
// CHECK:     } else {
// CHECK:     csl.builtin fmuls
// STRICT-LABEL: @statements
// STRICT-NOT: fmacs
// STRICT-NOT: scf.if
// STRICT: arith.divf
func.func @statements(%as: !row, %bs: !row, %cs: !row, %ds: !row, %w: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %c64 step %c1 {
    %a = memref.load %as[%k] : !row
    %b = memref.load %bs[%k] : !row
    %0 = arith.addf %a, %b : f32
    %1 = arith.mulf %a, %w : f32
    %2 = arith.addf %0, %1 : f32
    memref.store %2, %cs[%k] : !row
    %3 = arith.divf %a, %b : f32
    memref.store %3, %ds[%k] : !row
  } {stencil.parallel}
  return
}

// The first load is saved before the store that overwrites it.
// CHECK-LABEL: @swap
// CHECK:         memref.alloc
// CHECK-COUNT-3: csl.builtin fmovs
// STRICT-LABEL: @swap
func.func @swap(%as: !row, %bs: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %c64 step %c1 {
    %a = memref.load %as[%k] : !row
    %b = memref.load %bs[%k] : !row
    memref.store %b, %as[%k] : !row
    memref.store %a, %bs[%k] : !row
  } {stencil.parallel}
  return
}

// CHECK-LABEL: @dot
// CHECK-NOT: scf.for
// CHECK:     csl.builtin fmuls
// CHECK:     csl.builtin fadds({{.*}}) : memref<f32>, f32, memref<64xf32
// STRICT-LABEL: @dot
// STRICT-NOT: csl.builtin fadds
func.func @dot(%as: !row, %bs: !row, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %dot = scf.for %k = %c0 to %c64 step %c1 iter_args(%sum = %start) -> f32 {
    %a = memref.load %as[%k] : !row
    %b = memref.load %bs[%k] : !row
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    scf.yield %1 : f32
  } {stencil.parallel}
  return %dot : f32
}

// Vectors run across a recurrence, whose short loop is unrolled.
// CHECK-LABEL: @recurrence
// CHECK-NOT:     scf.for
// CHECK-COUNT-8: csl.builtin fadds({{.*}}) : memref<32xf32, strided<[9]
// STRICT-LABEL: @recurrence
func.func @recurrence(%a: memref<32x9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %c32 = arith.constant 32 : index
  scf.for %j = %c0 to %c32 step %c1 {
    scf.for %k = %c1 to %c9 step %c1 {
      %above = arith.subi %k, %c1 : index
      %0 = memref.load %a[%j, %above] : memref<32x9xf32>
      %1 = memref.load %a[%j, %k] : memref<32x9xf32>
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %a[%j, %k] : memref<32x9xf32>
    }
  } {stencil.parallel}
  return
}

// A sum looks for NaNs first, and the scalar form runs only if there is one.
// CHECK-LABEL: @clamp
// CHECK:      csl.builtin fadds({{.*}}) : memref<f32>, f32,
// CHECK:      arith.cmpf une
// CHECK:      scf.for
// CHECK:      arith.select
// CHECK:      } else {
// CHECK:      csl.builtin fmaxs
// STRICT-LABEL: @clamp
// STRICT-NOT: fmaxs
func.func @clamp(%as: !row, %floor: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %k = %c0 to %c64 step %c1 {
    %a = memref.load %as[%k] : !row
    %below = arith.cmpf olt, %a, %floor : f32
    %0 = arith.select %below, %floor, %a : f32
    memref.store %0, %as[%k] : !row
  } {stencil.parallel}
  return
}

// CHECK-LABEL: @least
// CHECK:      arith.minnumf
// CHECK:      } else {
// CHECK:      csl.builtin fnegs
// CHECK:      csl.builtin fmaxs({{.*}}) : memref<f32>, f32,
// CHECK:      arith.negf
// STRICT-LABEL: @least
func.func @least(%as: !row, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %least = scf.for %k = %c0 to %c64 step %c1 iter_args(%m = %start) -> f32 {
    %a = memref.load %as[%k] : !row
    %0 = arith.minnumf %m, %a : f32
    scf.yield %0 : f32
  } {stencil.parallel}
  return %least : f32
}

// The sum of floats is a DSD operation, and the integers get ops of their own.
// CHECK-LABEL: @mixed
// CHECK-DAG: csl.builtin fadds({{.*}}) : memref<f32>, f32,
// CHECK-DAG: csl.map
// CHECK-DAG: arith.maxui
// STRICT-LABEL: @mixed
func.func @mixed(%as: !row, %bs: !row, %ns: memref<64xi32>, %start: f32, %least: i32) -> (f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %both:2 = scf.for %k = %c0 to %c64 step %c1 iter_args(%sum = %start, %most = %least) -> (f32, i32) {
    %a = memref.load %as[%k] : !row
    memref.store %a, %bs[%k] : !row
    %n = memref.load %ns[%k] : memref<64xi32>
    %0 = arith.addf %sum, %a : f32
    %1 = arith.maxui %most, %n : i32
    scf.yield %0, %1 : f32, i32
  } {stencil.parallel}
  return %both#0, %both#1 : f32, i32
}
