// RUN: stencil-opt %s --sweeps-to-applies | FileCheck %s

!grid = memref<8x6x5xf32, #stencil.grid<axes [0, 1] origin [1, 0]>>
!plane = memref<8x6xf32, #stencil.grid<axes [0, 1] origin [1, 0]>>

// CHECK-LABEL: func.func @smooth(%arg0: !stencil.field<[0,8]x[0,6]x[0,5]xf32>
// CHECK-SAME: %arg2: !stencil.field<[0,8]x[0,6]xf32>, %arg3: memref<5xf32>, %arg4: index) {
// CHECK: stencil.alloc {stencil.name = "spare"} : !stencil.field<[0,8]x[0,6]x[0,5]xf32>
// CHECK: scf.for {{.*}} iter_args(%[[U:.*]] = %arg0, %[[V:.*]] = %arg1,
// CHECK-DAG: %[[DEPTH:.*]] = stencil.load %arg2
// CHECK-DAG: %[[OLD:.*]] = stencil.load %[[U]]
// CHECK: %[[NEW:.*]] = stencil.apply(
// CHECK: %[[K:.*]] = stencil.index 2 <[0, 0, 0]>
// CHECK: stencil.access %{{.*}}[0, 0, _]
// CHECK: stencil.access %{{.*}}[1, 0, -1]
// CHECK: memref.load %{{.*}}[%[[K]]] : memref<5xf32>
// CHECK: stencil.store %[[NEW]] to %[[V]](<[0, 0, 1], [7, 6, 5]>)
// CHECK-NOT: stencil.sweep
func.func @smooth(%a: !grid, %b: !grid, %depth: !plane, %profile: memref<5xf32>, %steps: index)
    attributes {stencil.tile = array<i64: 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %spare = memref.alloc() {stencil.name = "spare"} : !grid
  %last:3 = scf.for %t = %c0 to %steps step %c1 iter_args(%u = %a, %v = %b, %w = %spare) -> (!grid, !grid, !grid) {
    stencil.sweep (%x = 1 to 8, %y = 0 to 6) {
      %i = arith.subi %x, %c1 overflow<nsw> : index
      %d = memref.load %depth[%i, %y] : !plane
      scf.for %k = %c1 to %c5 step %c1 {
        %below = arith.subi %k, %c1 overflow<nsw> : index
        %old = memref.load %u[%x, %y, %below] : !grid
        %weight = memref.load %profile[%k] : memref<5xf32>
        %scaled = arith.mulf %old, %weight fastmath<reassoc,contract> : f32
        %new = arith.addf %scaled, %d : f32
        memref.store %new, %v[%i, %y, %k] : !grid
      } {stencil.parallel}
    }
    scf.yield %v, %w, %u : !grid, !grid, !grid
  }
  return
}
