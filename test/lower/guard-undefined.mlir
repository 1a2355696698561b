// RUN: stencil-opt %s --csl-guard-undefined --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @constants
// CHECK-DAG: %[[LEAST:.*]] = arith.constant -2147483648 : i32
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-DAG: %[[EIGHT:.*]] = arith.constant 8 : i32
// CHECK: return %[[LEAST]], %[[ZERO]], %[[ZERO]], %[[EIGHT]]
func.func @constants() -> (i32, i32, i32, i32) {
  %least = arith.constant -2147483648.0 : f32
  %large = arith.constant 2147483648.0 : f32
  %one = arith.constant 1 : i32
  %count = arith.constant 35 : i32
  %0 = arith.fptosi %least : f32 to i32
  %1 = arith.fptosi %large : f32 to i32
  %2 = arith.fptoui %least : f32 to i32
  %3 = arith.shli %one, %count : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}
