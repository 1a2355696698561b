// RUN: stencil-opt %s --stencil-tidy-sweeps | FileCheck %s

// CHECK-LABEL: @tidy
// CHECK: memref.alloc() {stencil.name = "weight"} : memref<f32>
// CHECK: stencil.sweep {{.*}} reduce(add %[[SUM:.*]] = %arg0
// CHECK-NEXT: scf.if %arg1
// CHECK-NEXT: memref.load
// CHECK-NEXT: arith.addf %[[SUM]],
func.func @tidy(%start: f32, %counts: i1) -> f32 {
  %true = arith.constant true
  %weight = memref.alloca() {stencil.name = "weight"} : memref<f32>
  memref.store %start, %weight[] : memref<f32>
  %total = stencil.sweep (%x = 0 to 4, %y = 0 to 4) reduce(add %sum = %start : f32) {
    %outer = scf.if %true -> f32 {
      %inner = scf.if %counts -> f32 {
        %term = memref.load %weight[] : memref<f32>
        %next = arith.addf %sum, %term : f32
        scf.yield %next : f32
      } else {
        scf.yield %sum : f32
      }
      scf.yield %inner : f32
    } else {
      scf.yield %sum : f32
    }
    stencil.yield %outer : f32
  }
  return %total : f32
}
