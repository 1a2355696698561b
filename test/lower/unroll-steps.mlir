// RUN: stencil-opt %s --csl-plan-unrolling | FileCheck %s --check-prefix=PLAN
// RUN: stencil-opt %s --csl-plan-unrolling --csl-unroll-steps | FileCheck %s

csl.layout "kernel" {target = "wse3", sdk = "2.10", width = 4 : i64, height = 4 : i64,
  x_classes = array<i64: 0, 1, 3>, y_classes = array<i64: 0, 1, 3>, manifest = {}}
memref.global "private" @u : memref<512xf32> = uninitialized

// Three buffers rotate, and the second loop's steps are too long to gain.
// PLAN:     csl.copies = 3
// PLAN-NOT: csl.copies

// CHECK:      scf.for %{{.*}} = %c0 to %c6 step %c3 {
// CHECK:        csl.dsd %{{.*}}[%c0]
// CHECK:        csl.dsd %{{.*}}[%c4]
// CHECK:        csl.dsd %{{.*}}[%c8]
// CHECK-NEXT:   channel.take
// CHECK-NEXT: }
// CHECK-NEXT: csl.dsd %{{.*}}[%c0]
// CHECK-NEXT: channel.take
// CHECK-NEXT: scf.for %{{.*}} = %c0 to %c7 step %c1
func.func @run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %c512 = arith.constant 512 : index
  %u = memref.get_global @u : memref<512xf32>
  scf.for %t = %c0 to %c7 step %c1 iter_args(%a = %c0, %b = %c4, %c = %c8) -> (index, index, index) {
    %into = csl.dsd %u[%a] extents [%c4] strides [1] : memref<512xf32>
    csl.call "channel.take"(%c0, %c32, %c4, %into) : index, index, index, !csl.dsd
    scf.yield %b, %c, %a : index, index, index
  }
  scf.for %t = %c0 to %c7 step %c1 {
    %into = csl.dsd %u[%c0] extents [%c512] strides [1] : memref<512xf32>
    csl.call "channel.take"(%c0, %c32, %c512, %into) : index, index, index, !csl.dsd
  }
  return
}
