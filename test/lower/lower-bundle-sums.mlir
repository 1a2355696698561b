// RUN: stencil-opt %s --split-input-file --verify-diagnostics --csl-lower-bundle-sums --canonicalize | FileCheck %s

// An arm of 3 on two lines. The sum for the first line comes from two PEs back,
// and takes a term as it arrives and another as it leaves.
// CHECK-LABEL: @long_arm
// CHECK:      "channel.post_term"(%c0, %c1, %false, %c16, %arg5,
// CHECK:      "channel.take_onto"(%c0, %true, %c16, %arg3,
// CHECK-NEXT: "channel.post_term"(%c0, %c2, %false, %c16, %arg5,
// CHECK:      "channel.post_term"(%c0, %c1, %true, %c16, %arg4,
// CHECK:      "channel.take"(%c0,
// CHECK:      csl.builtin fmuls({{.*}}, %arg4)
// CHECK:      "channel.post_term"(%c0, %c1, %true, %c16, %arg5,
// CHECK:      csl.builtin fmacs({{.*}}, %arg3)
func.func @long_arm(%field: memref<2x2x8xf32>, %sum: memref<2x2x8xf32>, %spare: memref<2x2x8xf32>,
                    %w1: f32, %w2: f32, %w3: f32) {
  csl_stencil.stream_bundle %field into %sum spare %spare : memref<2x2x8xf32>
    swaps [#csl_stencil.exchange<to [-1, 0]>, #csl_stencil.exchange<to [-2, 0]>, #csl_stencil.exchange<to [-3, 0]>]
    weights(%w1, %w2, %w3) : memref<2x2x8xf32>, memref<2x2x8xf32>
  return
}

// -----

// CHECK-LABEL: @thin
// CHECK-COUNT-2: csl_stencil.stream {{.*}} centre
// CHECK-NOT: csl.call
func.func @thin(%field: memref<2x1x8xf32>, %sum: memref<2x1x8xf32>, %w: f32) {
  csl_stencil.stream_bundle %field into %sum swaps [#csl_stencil.exchange<to [0, 2]>]
    weights(%w) centre %w : memref<2x1x8xf32>, memref<2x1x8xf32>
  return
}

// -----

func.func @no_spare(%field: memref<2x1x8xf32>, %sum: memref<2x1x8xf32>, %w: f32) {
  // expected-error @+1 {{needs more spare lines}}
  csl_stencil.stream_bundle %field into %sum swaps [#csl_stencil.exchange<to [2, 0]>]
    weights(%w) : memref<2x1x8xf32>, memref<2x1x8xf32>
  return
}
