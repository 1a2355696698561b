// RUN: stencil-opt %s --csl-lower-exchanges='rounds chip=wse3' --canonicalize | FileCheck %s --check-prefixes=CHECK,DEEP
// RUN: stencil-opt %s --csl-lower-exchanges='rounds chip=wse2' --canonicalize | FileCheck %s --check-prefixes=CHECK,SHALLOW

!tile = memref<5x5xf32, #csl_stencil.tile<<axes [0, 1] origin [0, 0]> shape [12, 12] size [3, 3] before [1, 1]>>

// The corners need a second round. Three floats fit only the WSE-3's queues.
// CHECK-LABEL: @box
// DEEP:         "channel.post"(%c0, %c0, %c32, %c3,
// DEEP-NEXT:    "channel.post"(%c1, %c0, %c32, %c3,
// SHALLOW:      "channel.post"(%c0, %c1, %c32, %c3,
// SHALLOW-NEXT: "channel.post"(%c1, %c1, %c32, %c3,
// CHECK-NEXT:   "channel.take"(%c0,
// CHECK-NEXT:   "channel.take"(%c1,
// SHALLOW-NEXT: "channel.post"(%c0, %c2,
// SHALLOW-NEXT: "channel.post"(%c1, %c2,
// CHECK-NEXT:   "channel.post"(%c2, %{{.*}}, %c32, %c5,
// CHECK-NEXT:   "channel.post"(%c3,
// CHECK-NEXT:   "channel.take"(%c2,
func.func @box(%tile: !tile) {
  csl_stencil.transfer "halo" [1, 1, 1, 1] corners from %tile : !tile
  return
}

// Three fields share a round, and together they overfill any queue.
// CHECK-LABEL: @fields
// CHECK-COUNT-3: "channel.post"(%c0, %c1,
// CHECK-COUNT-3: "channel.take"(%c0,
// CHECK-COUNT-3: "channel.post"(%c0, %c2,
func.func @fields(%a: !tile, %b: !tile, %c: !tile) {
  csl_stencil.transfer "halo" [1, 0, 0, 0] from %a : !tile
  csl_stencil.transfer "halo" [1, 0, 0, 0] from %b : !tile
  csl_stencil.transfer "halo" [1, 0, 0, 0] from %c : !tile
  return
}

// CHECK-LABEL: @sum
// CHECK-COUNT-2: "channel.post"(%c{{.}}, %c0,
// CHECK-NEXT:    csl.builtin fmuls
// CHECK-COUNT-2: "channel.take_term"(%c{{.}}, %false,
func.func @sum(%column: memref<2xf32>, %sum: memref<2xf32>, %w: f32) {
  csl_stencil.stream %column into %sum swaps [#csl_stencil.exchange<to [0, 1]>, #csl_stencil.exchange<to [-1, 0]>] weights(%w, %w) centre %w : memref<2xf32>, memref<2xf32>
  return
}

// CHECK-LABEL: @pipeline
// CHECK-NOT: channel.post
func.func @pipeline(%tile: !tile, %line: memref<2xf32>) {
  csl_stencil.transfer "halo" [1, 1, 0, 0] from %tile : !tile
  csl_stencil.transfer "shift" [-1, 0] into %line : memref<2xf32>
  return
}
