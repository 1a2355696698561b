// RUN: stencil-opt %s --split-input-file --csl-specialise-rotations --canonicalize | FileCheck %s

memref.global "private" @u : memref<24xf32> = uninitialized

// CHECK-LABEL: @swap
// CHECK:      scf.for
// CHECK:      scf.if
// CHECK-NEXT:   csl.dsd %{{.*}}[%c0]
// CHECK-NEXT:   csl.dsd %{{.*}}[%c8]
// CHECK:      } else {
// CHECK-NEXT:   csl.dsd %{{.*}}[%c8]
// CHECK-NEXT:   csl.dsd %{{.*}}[%c0]
// CHECK-NOT:  csl.dsd %
func.func @swap(%steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %u = memref.get_global @u : memref<24xf32>
  scf.for %t = %c0 to %steps step %c1 iter_args(%a = %c0, %b = %c8) -> (index, index) {
    %from = csl.dsd %u[%a] extents [%c8] strides [1] : memref<24xf32>
    %into = csl.dsd %u[%b] extents [%c8] strides [1] : memref<24xf32>
    csl.builtin fnegs(%into, %from) : !csl.dsd, !csl.dsd
    scf.yield %b, %a : index, index
  }
  return
}

// CHECK-LABEL: @time_levels
// CHECK:     scf.for {{.*}} = %c2, {{.*}} = %c0, {{.*}} = %c1)
// CHECK-NOT: arith.remsi
// CHECK:     csl.dsd %{{.*}}[%c0]
// CHECK:     csl.dsd %{{.*}}[%c1]
// CHECK:     csl.dsd %{{.*}}[%c2]
// CHECK-NOT: csl.dsd %
func.func @time_levels(%steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c32 = arith.constant 32 : index
  %u = memref.get_global @u : memref<24xf32>
  scf.for %t = %c2 to %steps step %c1 {
    %next = arith.addi %t, %c1 overflow<nsw> : index
    %level = arith.remsi %next, %c3 : index
    %from = csl.dsd %u[%level] extents [%c1] strides [1] : memref<24xf32>
    csl.call "channel.post"(%c0, %c0, %c32, %c1, %from) : index, index, index, index, !csl.dsd
  }
  return
}

// An inner loop may start from any arrangement, so its general body stays.
// CHECK-LABEL: @nested
// CHECK:      scf.while
// CHECK:      csl.dsd %{{.*}}[%c0]
// CHECK:      csl.dsd %{{.*}}[%c8]
// CHECK:      csl.dsd %{{.*}}[%c16]
// CHECK:      csl.dsd %{{.*}}[%arg
func.func @nested(%frames: index, %again: memref<i1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %u = memref.get_global @u : memref<24xf32>
  scf.for %f = %c0 to %frames step %c1 iter_args(%p = %c0, %q = %c8, %r = %c16)
      -> (index, index, index) {
    %ends:3 = scf.while (%a = %p, %b = %q, %c = %r)
        : (index, index, index) -> (index, index, index) {
      %more = memref.load %again[] : memref<i1>
      scf.condition(%more) %a, %b, %c : index, index, index
    } do {
    ^bb0(%a: index, %b: index, %c: index):
      %now = csl.dsd %u[%a] extents [%c8] strides [1] : memref<24xf32>
      csl.builtin fnegs(%now, %now) : !csl.dsd, !csl.dsd
      scf.yield %b, %c, %a : index, index, index
    }
    scf.yield %ends#0, %ends#1, %ends#2 : index, index, index
  }
  return
}

// -----

memref.global "private" @u : memref<11220xf32> = uninitialized

// CHECK-LABEL: @no_room
// CHECK-NOT: scf.if
func.func @no_room(%steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %u = memref.get_global @u : memref<11220xf32>
  scf.for %t = %c0 to %steps step %c1 iter_args(%a = %c0, %b = %c8) -> (index, index) {
    %now = csl.dsd %u[%a] extents [%c8] strides [1] : memref<11220xf32>
    csl.builtin fnegs(%now, %now) : !csl.dsd, !csl.dsd
    scf.yield %b, %a : index, index
  }
  return
}
