// RUN: stencil-opt %s --split-input-file --verify-diagnostics | stencil-opt | FileCheck %s
// RUN: stencil-opt %s --split-input-file --verify-diagnostics --mlir-print-op-generic | stencil-opt | FileCheck %s

// CHECK-LABEL: func.func @valid
func.func @valid(%v: f32, %n: i32, %peak: memref<12xf32>, %count: memref<i32>, %k: index) {
  // CHECK-NEXT: stencil.reduce <maxnumf> %arg0 into %arg2[%arg4] keeps_nan : memref<12xf32>
  stencil.reduce <maxnumf> %v into %peak[%k] keeps_nan : memref<12xf32>
  // CHECK-NEXT: stencil.reduce <add> %arg1 into %arg3[] : memref<i32>
  stencil.reduce <add> %n into %count[] : memref<i32>
  return
}

// -----

func.func @f(%v: f32, %a: memref<12xf32>) {
  // expected-error @+1 {{needs an index for each axis}}
  stencil.reduce <add> %v into %a[] : memref<12xf32>
  return
}

// -----

!array = memref<9xf32, #stencil.grid<axes [0, -1] origin [0, 0]>>
func.func @f(%v: f32, %a: !array, %x: index) {
  // expected-error @+1 {{needs an array with a copy on every PE}}
  stencil.reduce <add> %v into %a[%x] : !array
  return
}

// -----

func.func @f(%v: f32, %a: memref<f32>) {
  // expected-error @+1 {{has a combiner that does not apply to 'f32'}}
  stencil.reduce <minui> %v into %a[] : memref<f32>
  return
}

// -----

func.func @f(%v: f32, %a: memref<f32>) {
  // expected-error @+1 {{can keep a NaN only in a float minimum or maximum}}
  stencil.reduce <add> %v into %a[] keeps_nan : memref<f32>
  return
}

// -----

// expected-error @+1 {{needs a string for stencil.name}}
func.func @f(%a: memref<f32> {stencil.name = 1}) {
  return
}
