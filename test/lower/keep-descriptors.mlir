// RUN: stencil-opt %s --csl-keep-descriptors | FileCheck %s
// RUN: stencil-opt %s --csl-keep-descriptors --csl-load-registers --cse | FileCheck %s --check-prefix=LOAD

csl.layout "kernel" {target = "wse3", sdk = "2.10", width = 4 : i64, height = 4 : i64,
  x_classes = array<i64: 0, 1, 3>, y_classes = array<i64: 0, 1, 3>, manifest = {}}
memref.global "private" @u : memref<128xf32> = uninitialized

// CHECK:      scf.for
// CHECK:      %[[FROM:.*]] = csl.dsr "src1" {{[0-9]}} holds
// CHECK-NEXT: %[[PORT:.*]] = csl.dsr "dest" {{[0-9]}}{{$}}
// CHECK-NEXT: "channel.post_kept"({{.*}}, %[[FROM]], %[[PORT]])
// An operation in place needs one register for both.
// CHECK:      csl.dsr "src0" 1 holds %[[PART:.*]] where %[[ANY:.*]]
// CHECK-NEXT: csl.dsr "src0" 1 holds %[[PART]] where %[[ANY]]
// One descriptor that moves leaves all of its operation's as they are.
// CHECK:      csl.builtin fadds
// CHECK-NOT:  csl.dsr

// LOAD-NOT:  holds
// LOAD:      func.func @load_registers() attributes {csl.at_start}
// LOAD:      "channel.keep_port"
// LOAD:      csl.clip
// LOAD:      scf.if
// LOAD-NEXT:   csl.dsr "src0" 1
// LOAD:        csl.load_dsr
func.func @run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %u = memref.get_global @u : memref<128xf32>
  %count = csl.clip 6 along 0 tile 4
  %any = arith.cmpi sgt, %count, %c0 : index
  scf.for %t = %c0 to %c32 step %c1 {
    %edge = csl.dsd %u[%c32] extents [%c4] strides [1] : memref<128xf32>
    csl.call "channel.post"(%c0, %c0, %c32, %c4, %edge) : index, index, index, index, !csl.dsd
    scf.if %any {
      %part = csl.dsd %u[%c0] extents [%count] strides [1] : memref<128xf32>
      %other = csl.dsd %u[%c4] extents [%count] strides [1] : memref<128xf32>
      csl.builtin fadds(%part, %part, %other) : !csl.dsd, !csl.dsd, !csl.dsd
    }
    %moving = csl.dsd %u[%t] extents [%c4] strides [1] : memref<128xf32>
    csl.builtin fnegs(%edge, %moving) : !csl.dsd, !csl.dsd
  }
  return
}
