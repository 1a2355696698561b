// RUN: stencil-opt %s | stencil-opt | FileCheck %s
// RUN: stencil-opt %s --mlir-print-op-generic | stencil-opt | FileCheck %s

// CHECK: csl.layout "heat" {height = 3 : i64, manifest = {}, sdk = "2.10", target = "wse3", width = 4
csl.layout "heat" {target = "wse3", sdk = "2.10", width = 4, height = 3, manifest = {},
                   x_classes = array<i64: 0, 1, 3>, y_classes = array<i64: 0, 1, 2>}
// CHECK: csl.export @run as "run"
csl.export @run as "run"

func.func @run(%data: memref<64xf32>, %w: f32, %plan: memref<2xi16>) {
  // CHECK: %[[N:.*]] = csl.clip 5 along 0 tile 4
  %n = csl.clip 5 along 0 tile 4
  // CHECK: %[[Y:.*]] = csl.coordinate 1
  %y = csl.coordinate 1
  // CHECK: %[[D:.*]] = csl.dsd %arg0[%[[Y]]] extents[%[[N]], %[[N]]] strides [8, 1] : memref<64xf32>
  %d = csl.dsd %data[%y] extents [%n, %n] strides [8, 1] : memref<64xf32>
  // CHECK: csl.builtin fmacs(%[[D]], %[[D]], %[[D]], %arg1) : !csl.dsd, !csl.dsd, !csl.dsd, f32
  csl.builtin fmacs(%d, %d, %d, %w) : !csl.dsd, !csl.dsd, !csl.dsd, f32
  %false = arith.constant false
  %one = arith.constant 1 : i16
  // CHECK: csl.call "buffered.communicate"(%false, {{.*}}, memref<64xf32> callback {
  csl.call "buffered.communicate"(%false, %one, %one, %one, %one, %data, %data, %plan, %data)
      : i1, i16, i16, i16, i16, memref<64xf32>, memref<64xf32>, memref<2xi16>, memref<64xf32> callback {
  ^bb0(%offset: i16):
    csl.builtin fmovs(%d, %w) : !csl.dsd, f32
  }
  // CHECK: csl.finish
  csl.finish
  return
}
