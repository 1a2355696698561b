// RUN: stencil-opt %s --allow-unregistered-dialect | stencil-opt --allow-unregistered-dialect | FileCheck %s
// RUN: stencil-opt %s --allow-unregistered-dialect --mlir-print-op-generic | stencil-opt --allow-unregistered-dialect | FileCheck %s

!tile = memref<6x8xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [16, 8] size [4, 1] before [1, 0]>>

// CHECK-LABEL: @tiles
// CHECK-SAME: #csl_stencil.tile<<axes[0, -1] origin[0, 0]> shape[16, 8] size[4, 1] before[1, 0]>
func.func @tiles(%tile: !tile, %column: memref<8xf32>, %sum: memref<8xf32>, %w: f32, %n: i32) {
  // CHECK: %[[X:.*]] = csl_stencil.position 0
  %x = csl_stencil.position 0
  // CHECK: csl_stencil.clip 5 along 0 tile 4
  %end = csl_stencil.clip 5 along 0 tile 4
  // CHECK: csl_stencil.transfer "halo" [1, 1, 0, 0] corners from %arg0
  csl_stencil.transfer "halo" [1, 1, 0, 0] corners from %tile : !tile
  // CHECK: csl_stencil.transfer "broadcast" [1, 0, 3] owner %[[X]] from %arg1 : memref<8xf32> -> memref<8xf32>
  %line = csl_stencil.transfer "broadcast" [1, 0, 3] owner %x from %column : memref<8xf32> -> memref<8xf32>
  // CHECK: csl_stencil.all_reduce [#stencil.combiner<add>, #stencil.combiner<maxui>] %arg3, %arg4 : f32, i32
  %totals:2 = csl_stencil.all_reduce [#stencil.combiner<add>, #stencil.combiner<maxui>] %w, %n : f32, i32
  // CHECK: csl_stencil.stream %arg1 into %arg2 swaps [#csl_stencil.exchange<to [0, -3]>] weights(%arg3) centre %arg3
  csl_stencil.stream %column into %sum swaps [#csl_stencil.exchange<to [0, -3]>] weights(%w) centre %w : memref<8xf32>, memref<8xf32>
  // CHECK: csl_stencil.apply(%arg1 : memref<8xf32>, %arg2 : memref<8xf32>) -> () weights(%arg3 : f32) <{num_chunks = 3 : i64
  csl_stencil.apply(%column : memref<8xf32>, %sum : memref<8xf32>) -> () weights(%w : f32)
      <{swaps = [#csl_stencil.exchange<to [1, 0]>], num_chunks = 3}> ({
  ^bb0(%rows: memref<1x3xf32>, %offset: index, %acc: memref<8xf32>):
    csl_stencil.yield
  }, {
  ^bb0(%own: memref<8xf32>, %acc: memref<8xf32>):
    csl_stencil.yield
  })
  return
}

!temp = !stencil.temp<[-1,5]x[-1,5]xtensor<12xf32>>

// The forms that xDSL prints.
// CHECK-LABEL: @tensors
func.func @tensors(%in: !temp, %empty: tensor<10xf32>, %scale: f32) {
  // CHECK: "csl_stencil.prefetch"(%arg0) <{num_chunks = 2 : i64, swaps = [#csl_stencil.exchange<to [0, 2]>], topo = #dmp.topo<4x4>}>
  %rows = "csl_stencil.prefetch"(%in) <{topo = #dmp.topo<4x4>, num_chunks = 2 : i64, swaps = [#csl_stencil.exchange<to [0, 2]>]}> : (!temp) -> tensor<1x10xf32>
  // CHECK: csl_stencil.apply(%arg0 : {{.*}}, %arg1 : tensor<10xf32>, %arg2 : f32, %0 : tensor<1x10xf32>) -> (!stencil.temp
  // CHECK-SAME: coeffs = [#csl_stencil.coeff<#stencil.index<[-1, 0]>, 5.000000e-01 : f32>]
  %out = csl_stencil.apply(%in : !temp, %empty : tensor<10xf32>, %scale : f32, %rows : tensor<1x10xf32>) -> (!temp)
      <{swaps = [#csl_stencil.exchange<to [-1, 0]>], topo = #dmp.topo<4x4>, num_chunks = 2 : i64,
        coeffs = [#csl_stencil.coeff<#stencil.index<[-1, 0]>, 0.5 : f32>],
        operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>}> ({
  ^bb0(%chunks: tensor<1x5xf32>, %offset: index, %acc: tensor<10xf32>, %s: f32):
    // CHECK: csl_stencil.access %{{.*}}[-1, 0] : tensor<1x5xf32>
    %west = csl_stencil.access %chunks[-1, 0] : tensor<1x5xf32>
    // CHECK: csl_stencil.yield %{{.*}} : tensor<10xf32>
    csl_stencil.yield %acc : tensor<10xf32>
  }, {
  ^bb0(%own: !temp, %acc: tensor<10xf32>, %fetched: tensor<1x10xf32>):
    // CHECK: csl_stencil.access %{{.*}}[_, 0] : !stencil.temp
    %centre = csl_stencil.access %own[_, 0] : !temp
    csl_stencil.yield %centre : tensor<12xf32>
  // CHECK: }) to <[0, 0], [4, 4]>
  }) to <[0, 0], [4, 4]>
  return
}
