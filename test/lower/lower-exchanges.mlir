// RUN: stencil-opt %s --csl-lower-exchanges --canonicalize | FileCheck %s

!tile = memref<5x8xi16, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [16, 8] size [2, 1] before [3, 0]>>

// CHECK: @east_weights : memref<3xf32> = dense<[0.0{{.*}}, 0.0{{.*}}, 2.0

// The second hop passes on a line that the first brought.
// CHECK-LABEL: @deep_halo
// CHECK: offset: [24], sizes: [16]
// CHECK: offset: [8], sizes: [16]
// CHECK: csl.call "channel.shift"(%c0, %c16, %c16,
// CHECK: offset: [16], sizes: [8]
// CHECK: offset: [0], sizes: [8]
// CHECK: csl.call "channel.shift"(%c0, %c16, %c8,
func.func @deep_halo(%tile: !tile) {
  csl_stencil.transfer "halo" [3, 0, 0, 0] from %tile : !tile
  return
}

// CHECK-LABEL: @columns
// CHECK: csl.call "channel.shift"(%c1,
// CHECK: csl.call "channel.shift"(%c2,
// CHECK: csl.call "comms.broadcast"(%c1, %c32, %c8, %{{.*}}, %c0, %c4,
// CHECK: csl.call "channel.stream"(%c0, %c3_i16, %c4, %c1, %c8,
// CHECK: csl.call "channel.stream"(%c3, %c1_i16, %c1, %c0, %c8,
func.func @columns(%column: memref<8xf32>, %sum: memref<8xf32>, %owner: index) {
  %w = arith.constant 2.0 : f32
  %0 = "csl_stencil.prefetch"(%column) <{swaps = [#csl_stencil.exchange<to [1, 0]>, #csl_stencil.exchange<to [1, -1]>]}> : (memref<8xf32>) -> memref<2x8xf32>
  %1 = csl_stencil.transfer "broadcast" [1, 0, 4] owner %owner from %column : memref<8xf32> -> memref<8xf32>
  csl_stencil.stream %column into %sum swaps [#csl_stencil.exchange<to [0, 1]>, #csl_stencil.exchange<to [-3, 0]>] weights(%w, %w) : memref<8xf32>, memref<8xf32>
  return
}

// CHECK-LABEL: @reductions
// CHECK: arith.negf %arg0
// CHECK: csl.call "comms.all_reduce"(%c0, %c1, %c0,
// CHECK: arith.negf
// A float sum, and the four pieces of an integer minimum.
// CHECK: csl.call "comms.all_reduce"(%c1, %c4, %c0,
func.func @reductions(%v: f32, %n: i32) -> (f32, i32) {
  %0 = csl_stencil.all_reduce [#stencil.combiner<minnumf>] %v : f32
  %1:2 = csl_stencil.all_reduce [#stencil.combiner<add>, #stencil.combiner<minui>] %0, %n : f32, i32
  return %1#0, %1#1 : f32, i32
}

// CHECK-LABEL: @cross
// CHECK: csl.call "cross.stream"(%false, %c8, %arg0, %arg1, %arg3, %arg2, %arg2, %arg2,
func.func @cross(%column: memref<8xf32>, %sum: memref<8xf32>, %w: f32, %west: f32)
    attributes {csl_stencil.fabric = array<i64: 3, 3>} {
  csl_stencil.stream %column into %sum swaps [#csl_stencil.exchange<to [0, 1]>, #csl_stencil.exchange<to [-1, 0]>,
      #csl_stencil.exchange<to [0, -1]>, #csl_stencil.exchange<to [1, 0]>] weights(%w, %west, %w, %w) : memref<8xf32>, memref<8xf32>
  return
}

// The multicast brings the adjacent columns, and a shift relays one of them.
// CHECK-LABEL: @ring
// CHECK:     csl.call "cross.gather"(%c32, %c8,
// CHECK:     csl.call "channel.shift"(%c2,
// CHECK-NOT: csl.call
func.func @ring(%column: memref<8xf32>) attributes {csl_stencil.fabric = array<i64: 3, 3>} {
  %0 = "csl_stencil.prefetch"(%column) <{swaps = [#csl_stencil.exchange<to [1, 0]>, #csl_stencil.exchange<to [-1, 0]>,
      #csl_stencil.exchange<to [1, -1]>, #csl_stencil.exchange<to [0, 1]>, #csl_stencil.exchange<to [0, -1]>]}> : (memref<8xf32>) -> memref<5x8xf32>
  return
}

// On a whole wafer the digits of an integer sum have 4 bits.
// CHECK-LABEL: @wafer
// CHECK: csl.call "comms.all_reduce"(%c8, %c0, %c0,
func.func @wafer(%n: i32) -> i32 attributes {csl_stencil.fabric = array<i64: 755, 1170>} {
  %0 = csl_stencil.all_reduce [#stencil.combiner<add>] %n : i32
  return %0 : i32
}

// Both sides of a coarse halo leave in each turn.
// CHECK-LABEL: @stations
// CHECK: csl.call "transfers.hop"(%c0, %c32, %c0_i32,
// CHECK: csl.call "transfers.hop"(%c1, %c32, %c0_i32,
// CHECK: csl.call "transfers.hop"(%c0, %c32, %c1_i32,
// CHECK: csl.call "transfers.hop"(%c1, %c32, %c1_i32,
func.func @stations(%tile: memref<3xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [4] size [1, 1] before [1, 0]>>) {
  csl_stencil.transfer "halo" [1, 1, 0, 0] pitch [4, 1] from %tile : memref<3xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [4] size [1, 1] before [1, 0]>>
  return
}

// Position 12 is the third PE of row 1, from the east. Only a short mirror
// follows the fold.
// CHECK-LABEL: @folded
// CHECK: csl.call "comms.broadcast"(%c0, %c32, %c8, %c7_i16, %c0, %c0,
// CHECK: csl.call "comms.broadcast"(%c1, %c32, %c8, %c1_i16, %c0, %c0,
// CHECK: csl.call "transfers.mirror"(%c4, %c32, %c1_i32, %c8, %c15_i32,
// CHECK: csl.call "transfers.mirror_folded"(%c32, %c8, %c99_i32,
// So does only a short slide. A long one is two mirrors.
// CHECK: csl.call "transfers.slide"(%c5, %c32, %c1_i32, %c8, %c3_i32, %c3_i32, %c9_i32,
// CHECK: csl.call "transfers.mirror_folded"(%c32, %c8, %c99_i32,
// CHECK: csl.call "transfers.mirror"(%c4, %c32, %c1_i32, %c8, %c9_i32,
func.func @folded(%a: memref<8xf32>) attributes {csl_stencil.fabric = array<i64: 10, 10>, stencil.fold = 10} {
  %owner = arith.constant 12 : index
  %0 = csl_stencil.transfer "broadcast" [0, 0, 0] owner %owner from %a : memref<8xf32> -> memref<8xf32>
  %1 = csl_stencil.transfer "mirror" [0, 15] from %a : memref<8xf32> -> memref<8xf32>
  %2 = csl_stencil.transfer "mirror" [0, 99] from %a : memref<8xf32> -> memref<8xf32>
  %3 = csl_stencil.transfer "slide" [0, 3, 0, 6] from %a : memref<8xf32> -> memref<8xf32>
  %4 = csl_stencil.transfer "slide" [0, 90, 0, 9] from %a : memref<8xf32> -> memref<8xf32>
  return
}
