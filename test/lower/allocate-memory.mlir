// RUN: stencil-opt %s --split-input-file --csl-allocate-memory --canonicalize --verify-diagnostics | FileCheck %s

!tile = memref<6xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [40] size [4, 1] before [1, 0]>>

// CHECK:      csl.layout "rotate"
// CHECK-SAME: name = "a", offset = 1 : i64, {{[^"]*}} symbol = "a_data", written = true
// CHECK-SAME: name = "b", offset = 13 : i64, {{[^"]*}} symbol = "a_data", written = true
// CHECK-SAME: faults = ["allocate-memory.mlir:{{.*}}: too many steps"]
// CHECK-SAME: x_classes = array<i64: 0, 1, 5, 6, 9>
// The two temporaries are never alive together.
// CHECK:      @scratch_f32 : memref<12xf32>
// CHECK:      @a_data : memref<24xf32>
// CHECK:      csl.export @run as "run"
// CHECK:      func.func @run() {
// CHECK:      scf.for {{.*}} iter_args(%{{.*}} = %c0, %{{.*}} = %c12) -> (index, index)
// CHECK:      csl.dsd
// CHECK:      csl.finish
func.func @rotate(%a: !tile {stencil.name = "a"}, %b: !tile {stencil.name = "b"}, %n: index, %ok: i1) -> !tile
    attributes {csl_stencil.fabric = array<i64: 10, 1>} {
  %c1 = arith.constant 1 : index
  stencil.require %ok, "too many steps"
  %end = csl_stencil.clip 22 along 0 tile 4
  %last:2 = scf.for %t = %c1 to %n step %c1 iter_args(%in = %a, %out = %b) -> (!tile, !tile) {
    %first = memref.alloc() : memref<6xf32>
    %second = memref.alloc() : memref<6xf32>
    csl.builtin fnegs(%first, %in) : memref<6xf32>, !tile
    csl.builtin fmovs(%out, %first) : !tile, memref<6xf32>
    csl.builtin fnegs(%second, %out) : memref<6xf32>, !tile
    %v = memref.load %second[%end] : memref<6xf32>
    memref.store %v, %out[%c1] : !tile
    scf.yield %out, %in : !tile, !tile
  }
  return %last#0 : !tile
}

// -----

// The sources of a multiply must not share a bank.
// CHECK: name = "a", offset = [[#A:]] :
// CHECK-SAME: name = "b", offset = [[#A+1]] :
func.func @banks(%a: memref<64xf32> {stencil.name = "a"}, %b: memref<64xf32> {stencil.name = "b"})
    attributes {csl_stencil.fabric = array<i64: 2, 1>} {
  csl.builtin fmuls(%a, %a, %b) : memref<64xf32>, memref<64xf32>, memref<64xf32>
  return
}
