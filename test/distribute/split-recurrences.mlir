// RUN: stencil-opt %s --stencil-split-recurrences --canonicalize | FileCheck %s
// RUN: stencil-opt %s --stencil-split-recurrences=strict --canonicalize | FileCheck %s --check-prefix=STRICT

// The old value ahead and both inputs are summed first.
// CHECK: %[[AHEAD:.*]] = memref.alloc() : memref<98xf32>
// CHECK: scf.for
// CHECK-COUNT-3: memref.load
// CHECK: memref.store %{{.*}}, %[[AHEAD]]
// CHECK-NEXT: } {stencil.parallel}
// CHECK-NEXT: %[[FIRST:.*]] = memref.load %arg0[%c0]
// CHECK-NEXT: scf.for {{.*}} iter_args(%{{.*}} = %[[FIRST]])
// CHECK: memref.load %[[AHEAD]]
// CHECK-NOT: memref.load

// In the source's order, every sum needs the trip before.
// STRICT-NOT: stencil.parallel
// STRICT: iter_args
func.func @relax(%u: memref<100xf32>, %a: memref<100xf32>, %b: memref<100xf32>) {
  %c1 = arith.constant 1 : index
  %c99 = arith.constant 99 : index
  scf.for %k = %c1 to %c99 step %c1 {
    %before = arith.subi %k, %c1 : index
    %after = arith.addi %k, %c1 : index
    %new = memref.load %u[%before] : memref<100xf32>
    %old = memref.load %u[%after] : memref<100xf32>
    %first = memref.load %a[%k] : memref<100xf32>
    %second = memref.load %b[%k] : memref<100xf32>
    %two = arith.addf %new, %old : f32
    %three = arith.addf %two, %first : f32
    %four = arith.addf %three, %second : f32
    memref.store %four, %u[%k] : memref<100xf32>
  }
  return
}
