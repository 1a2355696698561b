// RUN: split-file %s %t
// RUN: stencil-opt %t/array.mlir --stencil-narrow-floats --verify-diagnostics
// RUN: stencil-opt %t/array.mlir --stencil-narrow-floats="demote-double strict" | FileCheck %s --implicit-check-not=f64 --check-prefix=ARRAY
// RUN: stencil-opt %t/literal.mlir --stencil-narrow-floats --verify-diagnostics | FileCheck %s --implicit-check-not=f64
// RUN: not stencil-opt %t/literal.mlir --stencil-narrow-floats=strict 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: stencil-opt %t/range.mlir --stencil-narrow-floats=demote-double --verify-diagnostics

// ARRAY: @f(%arg0: memref<?xf32> {{.*}}) -> f32

// CHECK: memref<2xf32> = dense<[1.000000e-01, 2.000000e+00]>
// CHECK: %[[TENTH:.*]] = arith.constant 1.000000e-01 : f32
// CHECK-NEXT: %[[R:.*]] = arith.mulf %arg0, %[[TENTH]]
// CHECK-NEXT: return %[[R]]

// STRICT: error: double arithmetic cannot keep its rounding
// STRICT: note: use float variables and literals

//--- array.mlir
func.func @f(%a: memref<?xf64> {stencil.name = "a"}, %i: index) -> f64 {
  // expected-error @below {{'a' is an array of double}}
  // expected-note @below {{--demote-double}}
  %x = memref.load %a[%i] : memref<?xf64>
  return %x : f64
}

//--- literal.mlir
memref.global "private" constant @table : memref<2xf64> = dense<[0.1, 2.0]>
func.func @f(%x: f32) -> f32 {
  %tenth = arith.constant 0.1 : f64
  %wide = arith.extf %x : f32 to f64
  // expected-remark @below {{double arithmetic is computed in float}}
  %product = arith.mulf %wide, %tenth : f64
  %r = arith.truncf %product : f64 to f32
  return %r : f32
}

//--- range.mlir
func.func @f(%x: f64) -> f64 {
  %tiny = arith.constant 1.0e-300 : f64
  // expected-error @below {{beyond the range of float}}
  // expected-note @below {{FLT_MIN}}
  %r = arith.addf %x, %tiny : f64
  return %r : f64
}
