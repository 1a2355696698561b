// RUN: stencil-opt %s --split-input-file --verify-diagnostics | stencil-opt | FileCheck %s
// RUN: stencil-opt %s --split-input-file --verify-diagnostics --mlir-print-op-generic | stencil-opt | FileCheck %s

// CHECK-LABEL: func.func @valid
func.func @valid(%t: f64, %u: memref<12xf32>, %v: memref<?xi32>) {
  // CHECK-NEXT: stencil.host 0 logged (%arg0 : f64) {reply_types = [], value_types = ["f64"]}
  stencil.host 0 logged (%t : f64) {reply_types = [], value_types = ["f64"]}
  // CHECK-NEXT: stencil.host 1 (%arg1 : memref<12xf32>) reads(%arg1 : memref<12xf32>) writes(%arg2 : memref<?xi32>) -> i32, f32 {elements = 3
  %n:2 = stencil.host 1 (%u : memref<12xf32>) reads(%u : memref<12xf32>) writes(%v : memref<?xi32>) -> i32, f32
      {elements = 3, reply_types = ["u32", "f32"], value_types = ["buffer"]}
  return
}

// -----

func.func @f(%t: f64) {
  // expected-error @+1 {{needs a host type for each value and each result}}
  stencil.host 0 (%t : f64) {reply_types = [], value_types = []}
  return
}

// -----

func.func @f(%u: memref<12xf32>) {
  // expected-error @+1 {{cannot be logged, since it has results or arrays}}
  stencil.host 0 logged () reads(%u : memref<12xf32>) {reply_types = [], value_types = []}
  return
}
