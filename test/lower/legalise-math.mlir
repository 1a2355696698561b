// RUN: stencil-opt %s --split-input-file --csl-legalise-math --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @expanded
// CHECK: arith.cmpf uno
// CHECK: csl.call "floats.log10"
// CHECK: arith.ori
// CHECK: math.sqrt
// CHECK: arith.divsi
func.func @expanded(%a: f32, %b: f32, %n: i32, %d: i32) -> (f32, i32) {
  %0 = arith.maxnumf %a, %b : f32
  %1 = math.log10 %0 : f32
  %2 = math.copysign %1, %b : f32
  %3 = math.sqrt %2 : f32
  %4 = arith.floordivsi %n, %d : i32
  return %3, %4 : f32, i32
}

// -----

func.func @refused(%a: f32) -> f32 {
  // expected-error @below {{CSL has no 'roundeven'}}
  // expected-note @below {{tabulate it before the region}}
  %0 = math.roundeven %a : f32
  return %0 : f32
}
