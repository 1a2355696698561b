// RUN: stencil-opt %s --stencil-narrow-integers --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=i64 --implicit-check-not=require

// Only the low half of the product is ever seen.
// CHECK-LABEL: @low_half
// CHECK: arith.constant 3 : i32
// CHECK: arith.muli %arg0, %{{[a-z0-9_]*}} : i32
func.func @low_half(%x: i32) -> i32 {
  %large = arith.constant 0x100000003 : i64
  %wide = arith.extui %x : i32 to i64
  %product = arith.muli %wide, %large overflow<nsw> : i64
  %r = arith.trunci %product : i64 to i32
  return %r : i32
}

// -----

// CHECK-LABEL: @checked(%arg0: i32) -> i32
// CHECK: arith.constant 2147483642 : index
// CHECK: stencil.require {{.*}} "an integer is too large for the device's 32 bits"
func.func @checked(%count: i64) -> i64 {
  %five = arith.constant 5 : i64
  %r = arith.addi %count, %five : i64
  return %r : i64
}

// -----

func.func @data(%a: memref<8xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 8 : index
  %shift = arith.constant 16 : i64
  scf.for %i = %zero to %end step %one {
    %x = memref.load %a[%i] : memref<8xi32>
    %wide = arith.extsi %x : i32 to i64
    %square = arith.muli %wide, %wide : i64
    // expected-error @below {{a 64-bit integer here may not fit}}
    // expected-note @below {{only indices and counters may be 64-bit}}
    %high = arith.shrsi %square, %shift : i64
    %y = arith.trunci %high : i64 to i32
    memref.store %y, %a[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @array(%a: memref<8xi64> {stencil.name = "a"}, %i: index, %x: i64) {
  // expected-error @below {{'a' is an array of 64-bit integers}}
  // expected-note @below {{declare its elements as 'int'}}
  memref.store %x, %a[%i] : memref<8xi64>
  return
}
