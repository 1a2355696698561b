// RUN: stencil-opt %s --pass-pipeline='builtin.module(func.func(stencil-raise{distribute=1,2 tile=2,3},stencil-tidy-sweeps))' | FileCheck %s

!field = memref<4x8x8xf32>

// The outermost loop runs along the local axis, so it sinks into the sweep.
// CHECK-LABEL: @levels_outermost
// CHECK-SAME: #stencil.grid<axes[1, 2] origin[0, 0]>
// CHECK-SAME: stencil.tile = array<i64: 2, 3>
// CHECK: stencil.sweep (%[[X:.*]] = 1 to 8, %[[Y:.*]] = 0 to 8)
// CHECK-NEXT: scf.for %[[K:.*]] = %c0 to %c4
// CHECK: memref.store %{{.*}}, %arg1[%[[K]], %[[X]], %[[Y]]]
// CHECK-NEXT: } {stencil.parallel}
func.func @levels_outermost(%in: !field, %out: !field) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %k = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      scf.for %i = %c1 to %c8 step %c1 {
        %before = arith.subi %i, %c1 : index
        %left = memref.load %in[%k, %before, %j] : !field
        %here = memref.load %in[%k, %i, %j] : !field
        %sum = arith.addf %left, %here : f32
        memref.store %sum, %out[%k, %i, %j] : !field
      }
    }
  }
  return
}

// A recurrence along the local axis is not parallel, and an old value from
// another point comes from a snapshot.
// CHECK-LABEL: @in_place
// CHECK: %[[COPY:.*]] = memref.alloc() {{.*}} memref<3x7x8xf32, #stencil.grid<axes[1, 2] origin[1, 0]>>
// CHECK: stencil.sweep (%{{.*}} = 1 to 8, %{{.*}} = 0 to 8)
// CHECK: memref.store %{{.*}}, %[[COPY]]
// CHECK: stencil.sweep (%{{.*}} = 0 to 7, %{{.*}} = 0 to 8)
// CHECK: memref.load %arg0
// CHECK: memref.load %[[COPY]]
// CHECK-NOT: stencil.parallel
func.func @in_place(%u: !field) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c7 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      scf.for %k = %c1 to %c4 step %c1 {
        %lower = arith.subi %k, %c1 : index
        %after = arith.addi %i, %c1 : index
        %below = memref.load %u[%lower, %i, %j] : !field
        %right = memref.load %u[%k, %after, %j] : !field
        %sum = arith.addf %below, %right : f32
        memref.store %sum, %u[%k, %i, %j] : !field
      }
    }
  }
  return
}
