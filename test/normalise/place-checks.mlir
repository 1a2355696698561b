// RUN: stencil-opt %s --stencil-place-checks | FileCheck %s

// CHECK-NOT: "proved"
// CHECK: stencil.require %{{.*}}, "uniform"
// CHECK: %[[HELD:.*]] = scf.for {{.*}} -> (i1)
// CHECK-NOT: stencil.require
// CHECK: scf.yield
// CHECK: stencil.require %[[HELD]], "varying"
func.func @f(%a: memref<8xf32>, %flag: i1, %limit: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %inside = arith.cmpi slt, %i, %c8 : index
    stencil.require %inside, "proved"
    stencil.require %flag, "uniform"
    %value = memref.load %a[%i] : memref<8xf32>
    %small = arith.cmpf olt, %value, %limit : f32
    stencil.require %small, "varying"
  }
  return
}
