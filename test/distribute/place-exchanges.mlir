// RUN: stencil-opt %s --stencil-place-exchanges | FileCheck %s

!tile = memref<6xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [16] size [4, 1] before [1, 0]>>

// CHECK-LABEL: @only_when_stale
// CHECK:      csl_stencil.transfer "halo" {{.*}} from %arg0
// CHECK-NEXT: scf.for
// CHECK-NEXT: csl_stencil.transfer "halo" [1, 1, 0, 0] from %arg1
// CHECK-NEXT: memref.store
// CHECK-NEXT: csl_stencil.transfer "halo" [0, 1, 0, 0] from %arg1
// CHECK-NEXT: }
func.func @only_when_stale(%fixed: !tile, %changing: !tile, %n: index, %v: f32) {
  scf.for %t = %n to %n step %n {
    csl_stencil.transfer "halo" [1, 1, 0, 0] from %fixed : !tile
    csl_stencil.transfer "halo" [1, 1, 0, 0] from %changing : !tile
    csl_stencil.transfer "halo" [1, 0, 0, 0] from %changing : !tile
    memref.store %v, %changing[%n] : !tile
    csl_stencil.transfer "halo" [0, 1, 0, 0] from %changing : !tile
  }
  return
}

// CHECK-LABEL: @shared_all_reduce
// CHECK-NEXT: %[[BOTH:.*]]:2 = csl_stencil.all_reduce [#stencil.combiner<add>, #stencil.combiner<minsi>]
// CHECK-NEXT: %[[TWICE:.*]] = arith.addf %[[BOTH]]#0
// CHECK-NEXT: csl_stencil.all_reduce [#stencil.combiner<add>] %[[TWICE]]
func.func @shared_all_reduce(%a: f32, %b: i32) -> (f32, i32) {
  %0 = csl_stencil.all_reduce [#stencil.combiner<add>] %a : f32
  %1 = arith.addf %0, %0 : f32
  %2 = csl_stencil.all_reduce [#stencil.combiner<minsi>] %b : i32
  %3 = csl_stencil.all_reduce [#stencil.combiner<add>] %1 : f32
  return %3, %2 : f32, i32
}

// CHECK-LABEL: @broadcast_of_a_halo
// CHECK-COUNT-2: csl_stencil.transfer "broadcast"
// CHECK-NOT:     csl_stencil.transfer "broadcast"
func.func @broadcast_of_a_halo(%tile: !tile, %owner: index) {
  %0 = csl_stencil.transfer "broadcast" [1, 0, 3] owner %owner from %tile : !tile -> memref<6xf32>
  csl_stencil.transfer "halo" [1, 1, 0, 0] from %tile : !tile
  %1 = csl_stencil.transfer "broadcast" [1, 0, 3] owner %owner from %tile : !tile -> memref<6xf32>
  %2 = csl_stencil.transfer "broadcast" [1, 0, 3] owner %owner from %tile : !tile -> memref<6xf32>
  return
}
