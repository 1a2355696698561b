// RUN: stencil-opt %s --stencil-emulate-double --stencil-mem2reg --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=stencil.join --implicit-check-not=stencil.split

// CHECK-LABEL: @scale
func.func @scale(%a: memref<2x64xf32>, %w: f64) attributes {csl_stencil.fabric = array<i64: 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // The factor is split once, and the element at each turn.
  // CHECK: arith.mulf {{.*}}, %[[SPLITTER:.*]] {stencil.as_written} : f32
  // CHECK: scf.for
  // CHECK: arith.mulf {{.*}}, %[[SPLITTER]] {stencil.as_written} : f32
  // CHECK-NOT: %[[SPLITTER]] {stencil.as_written}
  // CHECK-NOT: f64
  // CHECK: return
  scf.for %k = %c0 to %c64 step %c1 {
    %high = memref.load %a[%c0, %k] : memref<2x64xf32>
    %low = memref.load %a[%c1, %k] : memref<2x64xf32>
    %x = stencil.join %high, %low
    %y = arith.mulf %x, %w : f64
    %h, %l = stencil.split %y
    memref.store %h, %a[%c0, %k] : memref<2x64xf32>
    memref.store %l, %a[%c1, %k] : memref<2x64xf32>
  } {stencil.parallel}
  return
}

// On a whole wafer a digit has 4 bits.
// CHECK-LABEL: @sum
// CHECK: csl_stencil.all_reduce [#stencil.combiner<add>] %{{.*}} : f32
// CHECK: %{{.*}}:12 = csl_stencil.all_reduce
// CHECK: stencil.require
func.func @sum(%high: f32, %low: f32) -> f64 attributes {csl_stencil.fabric = array<i64: 750, 1000>} {
  %x = stencil.join %high, %low
  %total = csl_stencil.all_reduce [#stencil.combiner<add>] %x : f64
  return %total : f64
}

// With no room for code, arithmetic is calls.
// CHECK-LABEL: @crowded
// CHECK: csl.call "pairs.divide"
// CHECK: csl.call "pairs.exp"
func.func @crowded(%a: memref<12000xf32>, %high: f32, %low: f32) -> (f32, f32)
    attributes {csl_stencil.fabric = array<i64: 1, 1>} {
  %x = stencil.join %high, %low
  %y = stencil.join %low, %high
  %q = arith.divf %x, %y : f64
  %e = math.exp %q : f64
  %h, %l = stencil.split %e
  %first = arith.constant 0 : index
  memref.store %h, %a[%first] : memref<12000xf32>
  return %h, %l : f32, f32
}
