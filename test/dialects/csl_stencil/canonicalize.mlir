// RUN: stencil-opt %s --canonicalize | FileCheck %s

!c = memref<8xf32>
#swaps = [#csl_stencil.exchange<to [1, 0]>]

// The third accumulator is read afterwards, so it stays its own.
// CHECK:      %[[SHARED:.*]] = memref.alloc
// CHECK-NEXT: %[[KEPT:.*]] = memref.alloc
// CHECK-NEXT: csl_stencil.apply(%arg0 : memref<8xf32>, %[[SHARED]] :
// CHECK:      csl_stencil.apply(%arg0 : memref<8xf32>, %[[SHARED]] :
// CHECK:      csl_stencil.apply(%arg0 : memref<8xf32>, %[[KEPT]] :
func.func @accumulators(%column: !c) -> !c {
  %first = memref.alloc() : !c
  %second = memref.alloc() : !c
  %third = memref.alloc() : !c
  csl_stencil.apply(%column : !c, %first : !c) -> () <{swaps = #swaps, num_chunks = 1}> ({
  ^bb0(%rows: memref<1x8xf32>, %offset: index, %acc: !c): csl_stencil.yield
  }, { ^bb0(%own: !c, %acc: !c): csl_stencil.yield })
  csl_stencil.apply(%column : !c, %second : !c) -> () <{swaps = #swaps, num_chunks = 1}> ({
  ^bb0(%rows: memref<1x8xf32>, %offset: index, %acc: !c): csl_stencil.yield
  }, { ^bb0(%own: !c, %acc: !c): csl_stencil.yield })
  csl_stencil.apply(%column : !c, %third : !c) -> () <{swaps = #swaps, num_chunks = 1}> ({
  ^bb0(%rows: memref<1x8xf32>, %offset: index, %acc: !c): csl_stencil.yield
  }, { ^bb0(%own: !c, %acc: !c): csl_stencil.yield })
  return %third : !c
}
