// RUN: split-file %s %t
// RUN: stencil-opt %t/array.mlir --stencil-narrow-floats --verify-diagnostics
// RUN: stencil-opt %t/array.mlir --stencil-narrow-floats="demote-double strict" | FileCheck %s --implicit-check-not=f64 --check-prefix=ARRAY
// RUN: stencil-opt %t/literal.mlir --stencil-narrow-floats --verify-diagnostics | FileCheck %s --implicit-check-not=f64
// RUN: stencil-opt %t/literal.mlir --stencil-narrow-floats=strict | FileCheck %s --check-prefix=STRICT
// RUN: stencil-opt %t/host.mlir --stencil-narrow-floats | FileCheck %s --check-prefix=HOST
// RUN: stencil-opt %t/range.mlir --stencil-narrow-floats=demote-double --verify-diagnostics
// RUN: stencil-opt %t/local.mlir --stencil-narrow-floats=strict --verify-diagnostics

//--- array.mlir
// An element that was 0.1 must still equal 0.1.
// ARRAY: @f(%arg0: memref<?xf32> {{.*}}) -> (f32, i1)
// ARRAY: arith.constant 1.000000e-01 : f32
func.func @f(%a: memref<?xf64> {stencil.name = "a"}, %i: index) -> (f64, i1) {
  %tenth = arith.constant 0.1 : f64
  // expected-error @below {{'a' is an array of double}}
  // expected-note @below {{--demote-double}}
  // expected-note @below {{--emulate-double}}
  %x = memref.load %a[%i] : memref<?xf64>
  %same = arith.cmpf oeq, %x, %tenth : f64
  return %x, %same : f64, i1
}

//--- literal.mlir
// CHECK: memref<2xf32> = dense<[1.000000e-01, 2.000000e+00]>
// CHECK-DAG: %[[TENTH:.*]] = arith.constant 1.000000e-01 : f32
// CHECK-DAG: %[[BELOW:.*]] = arith.constant 0.099999994 : f32
// CHECK: %[[R:.*]] = arith.mulf %[[X:.*]], %[[TENTH]]
// CHECK-NEXT: arith.cmpf ogt, %[[X]], %[[BELOW]]
// CHECK-NEXT: return %[[R]]
// STRICT: arith.mulf {{.*}} : f64
memref.global "private" constant @table : memref<2xf64> = dense<[0.1, 2.0]>
func.func @f(%a: memref<f32>) -> (f32, i1) {
  %tenth = arith.constant 0.1 : f64
  %x = memref.load %a[] : memref<f32>
  %wide = arith.extf %x : f32 to f64
  // expected-remark @below {{double arithmetic is computed in float}}
  %product = arith.mulf %wide, %tenth : f64
  %r = arith.truncf %product : f64 to f32
  %above = arith.cmpf ogt, %wide, %tenth : f64
  return %r, %above : f32, i1
}

//--- host.mlir
// HOST: %[[CELL:[a-z0-9]*]]: i32 {stencil.formula = 3
// HOST-SAME: {of = array<i64: {{., .}}>, op = "/", type = "f64"}
// HOST-SAME: {of = array<i64: 2>, op = "convert", type = "i32"}
// HOST-NEXT: return %[[CELL]]
func.func @f(%x: f64, %h: f64) -> i32 {
  %cells = arith.divf %x, %h : f64
  %cell = arith.fptosi %cells : f64 to i32
  return %cell : i32
}

//--- range.mlir
func.func @f(%a: memref<f64>) {
  %tiny = arith.constant 1.0e-300 : f64
  %x = memref.load %a[] : memref<f64>
  // expected-error @below {{beyond the range of float}}
  // expected-note @below {{FLT_MIN}}
  %r = arith.addf %x, %tiny : f64
  memref.store %r, %a[] : memref<f64>
  return
}

//--- local.mlir
func.func @f(%x: f64, %i: index, %j: index) -> i32 {
  %long = memref.alloca() : memref<2000xf64>
  memref.store %x, %long[%i] : memref<2000xf64>
  %y = memref.load %long[%j] : memref<2000xf64>
  // expected-error @below {{a local array of double}}
  // expected-note @below {{declare the array as float}}
  %whole = arith.fptosi %y : f64 to i32
  return %whole : i32
}
