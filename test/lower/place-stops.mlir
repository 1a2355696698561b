// RUN: stencil-opt %s --csl-place-stops --mem2reg | FileCheck %s

// A reply goes straight to the next statement, and arithmetic on it waits.
// CHECK-LABEL: func.func @neighbours
// CHECK-NEXT:  stencil.host 0
// CHECK-NEXT:  stencil.host 1 logged
// CHECK-NEXT:  stencil.host 2
// CHECK-NEXT:  csl.call "stops.keep_place"
// CHECK-NEXT:  arith.addi
// CHECK-NEXT:  stencil.host 3
// CHECK-NEXT:  csl.call "stops.keep_place"
// CHECK-NEXT:  memref.store
// CHECK-NEXT:  stencil.host 4 logged
// CHECK-NEXT:  return
func.func @neighbours(%a: memref<i32>) {
  %n = stencil.host 0 () -> i32 {reply_types = ["i32"], value_types = []}
  %twice = arith.addi %n, %n : i32
  stencil.host 1 logged () {reply_types = [], value_types = []}
  stencil.host 2 (%n : i32) {reply_types = [], value_types = ["i32"]}
  stencil.host 3 (%twice : i32) {reply_types = [], value_types = ["i32"]}
  memref.store %n, %a[] : memref<i32>
  stencil.host 4 logged () {reply_types = [], value_types = []}
  return
}

// CHECK-LABEL: func.func @guard
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    stencil.host 0
// CHECK-NEXT:    csl.call "stops.keep_place"
// CHECK-NEXT:  }
func.func @guard(%fails: i1) {
  scf.if %fails {
    stencil.host 0 () {reply_types = [], value_types = []}
  }
  return
}

// CHECK-LABEL: func.func @either
// CHECK-NOT:   keep_place
// CHECK:       stencil.host 1
// CHECK-NOT:   keep_place
// CHECK:       scf.if
// CHECK-NEXT:    csl.call "stops.keep_place"
func.func @either(%first: i1, %second: i1) {
  scf.if %first {
    stencil.host 0 () {reply_types = [], value_types = []}
  }
  scf.if %second {
    stencil.host 1 () {reply_types = [], value_types = []}
  }
  return
}

// What the host may store to is not read until it has.
// CHECK-LABEL: func.func @stale
// CHECK-NEXT:  stencil.host 0
// CHECK-NEXT:  csl.call "stops.keep_place"
// CHECK-NEXT:  memref.load
func.func @stale(%a: memref<i32>) {
  stencil.host 0 () {csl.writes = array<i64: 0>, reply_types = [], value_types = []}
  %n = memref.load %a[] : memref<i32>
  stencil.host 1 (%n : i32) {reply_types = [], value_types = ["i32"]}
  return
}
