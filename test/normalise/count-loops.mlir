// RUN: stencil-opt %s --stencil-count-loops | FileCheck %s

// `for (i = 9; i >= 1; i -= 4) a[i] = x;` runs three times and leaves -3.
// CHECK-LABEL: @downward
// CHECK: scf.for %{{.*}} = %c0 to %c3 step %c1 {
// CHECK: return %c-3_i32
func.func @downward(%a: memref<10xf32>, %x: f32) -> i32 {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %nine = arith.constant 9 : i32
  %r = scf.while (%i = %nine) : (i32) -> i32 {
    %more = arith.cmpi sge, %i, %one : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %at = arith.index_cast %i : i32 to index
    memref.store %x, %a[%at] : memref<10xf32>
    %next = arith.subi %i, %four overflow<nsw> : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// Stepping by 2 from 0 misses 7, and ends only by wrapping round or never.
// CHECK-LABEL: @misses_its_end
// CHECK: scf.while
func.func @misses_its_end(%a: memref<10xi32>, %at: index) {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %seven = arith.constant 7 : i32
  %r = scf.while (%i = %zero) : (i32) -> i32 {
    %more = arith.cmpi ne, %i, %seven : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    memref.store %i, %a[%at] : memref<10xi32>
    %next = arith.addi %i, %two : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: @parity
// CHECK: scf.for %[[T:.*]] = %c0 to %arg2 step %c1 {
// CHECK-NEXT: %[[NOW:.*]] = arith.remui %[[T]], %c2
// CHECK-NEXT: memref.store %arg1, %arg0[%[[NOW]]]
func.func @parity(%a: memref<2xf32>, %x: f32, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %t = %zero to %n step %one iter_args(%now = %zero) -> index {
    memref.store %x, %a[%now] : memref<2xf32>
    %next = arith.subi %one, %now : index
    scf.yield %next : index
  }
  return
}

// CHECK-LABEL: @float_time
// CHECK: iter_args
// CHECK-NEXT: arith.addf
func.func @float_time(%dt: f32, %n: index) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %t = %zero to %n step %one iter_args(%time = %dt) -> f32 {
    %next = arith.addf %time, %dt : f32
    scf.yield %next : f32
  }
  return %r : f32
}
