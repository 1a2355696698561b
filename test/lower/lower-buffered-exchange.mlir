// RUN: stencil-opt %s --split-input-file --csl-lower-buffered-exchange --canonicalize | FileCheck %s

!c = memref<8xf32>
#each = affine_map<(k) -> (k)>
#add = {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
#swaps = [#csl_stencil.exchange<to [-1, 0]>, #csl_stencil.exchange<to [1, 0]>, #csl_stencil.exchange<to [2, 0]>]

// The second row is relayed, so it is scaled by a multiply-add instead.
// CHECK:      @{{.*}}plan : memref<6xi16> = dense<[0, -1, 1, -1, 1, -2]>
// CHECK:      csl.call "buffered.communicate"(%false, %c3_i16,
// CHECK:      arith.addf
// CHECK:      math.fma
// CHECK:      arith.addf
// CHECK:      memref.copy
func.func @relayed(%column: !c, %sum: !c, %w: f32) {
  csl_stencil.apply(%column : !c, %sum : !c) -> () weights(%w : f32, %w : f32, %w : f32) <{swaps = #swaps, num_chunks = 1}> ({
  ^bb0(%rows: memref<3x8xf32>, %offset: index, %acc: !c):
    %0 = csl_stencil.access %rows[-1, 0] : memref<3x8xf32>
    %1 = csl_stencil.access %rows[1, 0] : memref<3x8xf32>
    %2 = csl_stencil.access %rows[2, 0] : memref<3x8xf32>
    linalg.generic #add ins(%acc, %0 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    linalg.generic #add ins(%acc, %1 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    linalg.generic #add ins(%acc, %2 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    csl_stencil.yield
  }, {
  ^bb0(%own: !c, %acc: !c):
    memref.copy %acc, %own : !c to !c
    csl_stencil.yield
  })
  return
}

// -----

!c = memref<8xf32>
#each = affine_map<(k) -> (k)>
#add = {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
#swaps = [#csl_stencil.exchange<to [-1, 0]>, #csl_stencil.exchange<to [1, 0]>,
          #csl_stencil.exchange<to [0, -1]>, #csl_stencil.exchange<to [0, 1]>]

// Only the first two rows fold: the copy sees the accumulator, and the last
// addition takes the accumulator as its term.
// CHECK:         @{{.*}}weights : memref<4xf32> = dense<[1.0{{.*}}, 5.0{{0*}}e-01, 1.0
// CHECK:         csl.builtin fadds({{.*}}) : memref<2x8xf32, strided<[0, 1]>>, memref<2x8xf32, strided<[0, 1]>>, memref<2x8xf32, strided<[8, 1]>>
// CHECK-NEXT:    memref.copy
// CHECK-COUNT-2: linalg.generic
func.func @fold(%column: !c, %sum: !c, %seen: !c) {
  csl_stencil.apply(%column : !c, %sum : !c) -> () <{swaps = #swaps, num_chunks = 1,
      coeffs = [#csl_stencil.coeff<#stencil.index<[1, 0]>, 0.5 : f32>]}> ({
  ^bb0(%rows: memref<4x8xf32>, %offset: index, %acc: !c):
    %0 = csl_stencil.access %rows[-1, 0] : memref<4x8xf32>
    %1 = csl_stencil.access %rows[1, 0] : memref<4x8xf32>
    %2 = csl_stencil.access %rows[0, -1] : memref<4x8xf32>
    linalg.generic #add ins(%acc, %0 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    linalg.generic #add ins(%acc, %1 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    memref.copy %acc, %seen : !c to !c
    linalg.generic #add ins(%acc, %2 : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    linalg.generic #add ins(%acc, %acc : !c, !c) outs(%acc : !c) { ^bb0(%a: f32, %b: f32, %o: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32 }
    csl_stencil.yield
  }, {
  ^bb0(%own: !c, %acc: !c):
    csl_stencil.yield
  })
  return
}
