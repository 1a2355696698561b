// RUN: stencil-opt %s --adopt-module --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @timed(
// CHECK-SAME: %arg0: !stencil.field<[0,4]xf32> {stencil.host_type = "f32", stencil.name = "u"},
// CHECK-SAME: %arg1: i32 {stencil.host_type = "i32", stencil.name = "arg1"})
// CHECK-SAME: -> (i32 {stencil.host_type = "i32", stencil.name = "result0"})
// CHECK-NOT: timer
func.func @timed(%u: !stencil.field<?xf32> {llvm.name = "u"}, %timers: !llvm.ptr, %n: i32) -> i32 {
  // expected-remark @+1 {{the timer calls are dropped}}
  %start = call @timer_start() : () -> f64
  %sized = stencil.cast %u : !stencil.field<?xf32> -> !stencil.field<[0,4]xf32>
  %time = call @timer_end(%start) : (f64) -> f64
  llvm.store %time, %timers : f64, !llvm.ptr
  return %n : i32
}
func.func private @timer_start() -> f64
func.func private @timer_end(f64) -> f64

// -----

// CHECK-LABEL: func.func @powers
// CHECK: %[[FOLDED:.*]] = arith.constant 6.250000e-02 : f32
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK: %[[CUBE:.*]] = arith.mulf %[[SQUARE]], %arg0
// CHECK: return %[[FOLDED]], %[[CUBE]]
func.func @powers(%x: f32) -> (f32, f32) {
  %four = arith.constant 4.0 : f32
  %down = arith.constant -2 : i64
  %up = arith.constant 3 : i64
  %folded = math.fpowi %four, %down : f32, i64
  %cube = math.fpowi %x, %up : f32, i64
  return %folded, %cube : f32, f32
}
