// RUN: stencil-opt %s --stencil-simplify | FileCheck %s

// CHECK-LABEL: @equal_offsets
// CHECK-NEXT: return %arg1
func.func @equal_offsets(%n: index, %offset: index) -> index {
  %r:2 = scf.for %i = %offset to %n step %n iter_args(%p = %offset, %q = %offset) -> (index, index) {
    scf.yield %q, %p : index, index
  }
  return %r#0 : index
}

// Each side of a swap is live through the other.
// CHECK-LABEL: @different_offsets
// CHECK: iter_args(%[[P:.*]] = %arg1, %[[Q:.*]] = %arg2)
// CHECK-NEXT: scf.yield %[[Q]], %[[P]]
func.func @different_offsets(%n: index, %a: index, %b: index) -> index {
  %r:2 = scf.for %i = %a to %n step %b iter_args(%p = %a, %q = %b) -> (index, index) {
    scf.yield %q, %p : index, index
  }
  return %r#0 : index
}

memref.global "private" constant @weights : memref<2xf32> = dense<[1.5, 2.5]>

// CHECK-LABEL: @table
// CHECK-NEXT: arith.constant 2.5
// CHECK-NEXT: return
func.func @table() -> f32 {
  %one = arith.constant 1 : index
  %table = memref.get_global @weights : memref<2xf32>
  %r = memref.load %table[%one] : memref<2xf32>
  return %r : f32
}

// CHECK-LABEL: @minimum
// CHECK-NOT: scf.if
// CHECK: arith.minsi %arg0, %arg1
// CHECK-NOT: scf.if
func.func @minimum(%a: i32, %b: i32) -> (i32, i32) {
  %less = arith.cmpi slt, %a, %b : i32
  %r:2 = scf.if %less -> (i32, i32) {
    %next = arith.addi %a, %b : i32
    scf.yield %a, %next : i32, i32
  } else {
    scf.yield %b, %b : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @guarded_division
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.divsi
func.func @guarded_division(%c: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %q = arith.divsi %a, %b : i32
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
