// RUN: stencil-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(csl-allocate-memory, func.func(csl-place-stops), csl-lower-host-statements)' \
// RUN:   | FileCheck %s

// A long log is spread over the PEs, and the loop stops only when it is full.
// CHECK:      log = {elements = 168 : i64, page = 164 : i64}
// CHECK-SAME: logged = true, number = 7 : i64, reads = array<i64>, replies = [], values = [{host_type = "f64", words = 2 : i64}]
// CHECK:      scf.for
// CHECK:        arith.cmpi sge
// CHECK-NEXT:   scf.if
// CHECK-NEXT:     csl.call "stops.keep_place"
// CHECK:      func.func @resume
// CHECK-NOT:  func.func @move
func.func @progress(%n: index {stencil.name = "n"}, %time: f64 {stencil.name = "time"})
    attributes {csl_stencil.fabric = array<i64: 10, 10>} {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.for %t = %0 to %n step %1 {
    stencil.host 7 logged (%time : f64) {reply_types = [], value_types = ["f64"]}
  }
  return
}

// -----

!tile = memref<1x1x100xf32, #csl_stencil.tile<<axes [0, 1] origin [0, 0]> shape [100, 100, 100] size [1, 1] before [0, 0]>>

// CHECK:      parcel = {elements = 104 : i64, symbols = ["u_data"]}
// CHECK:      func.func @move
func.func @snapshots(%u: !tile {stencil.name = "u"}, %n: index {stencil.name = "n"}, %v: f32 {stencil.name = "v"})
    attributes {csl_stencil.fabric = array<i64: 100, 100>} {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %rarely = arith.constant 100000 : index
  scf.for %t = %0 to %n step %1 {
    csl.builtin fmovs(%u, %v) : !tile, f32
    // expected-warning-re @below {{copying 4.0 MB for it takes about {{[0-9]+}} times as long as the sweeps}}
    // expected-note @below {{run it in fewer steps, or on a smaller part}}
    stencil.host 0 () reads(%u : !tile) {reply_types = [], value_types = []}
    stencil.host 1 () reads(%u : !tile) {elements = 10000, reply_types = [], value_types = []}
    %rest = arith.remsi %t, %rarely : index
    %is_due = arith.cmpi eq, %rest, %0 : index
    scf.if %is_due {
      stencil.host 2 () reads(%u : !tile) {reply_types = [], value_types = []}
    }
  }
  return
}
