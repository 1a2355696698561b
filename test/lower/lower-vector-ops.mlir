// RUN: stencil-opt %s --csl-lower-vector-ops --canonicalize | FileCheck %s

#each = affine_map<(i, j) -> (i, j)>
#rows = {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}

// Contiguous axes merge, and the builtin follows the element type.
// CHECK-LABEL: @builtins
// CHECK: csl.builtin fnegh({{.*}}) : memref<12xf16
// CHECK: csl.builtin mov16({{.*}}) : memref<12xi8
func.func @builtins(%halves: memref<3x4xf16>, %bytes: memref<3x4xi8>, %copy: memref<3x4xi8>) {
  linalg.generic #rows ins(%halves : memref<3x4xf16>) outs(%halves : memref<3x4xf16>) {
  ^bb0(%in: f16, %out: f16):
    %0 = arith.negf %in : f16
    linalg.yield %0 : f16
  }
  linalg.generic #rows ins(%bytes : memref<3x4xi8>) outs(%copy : memref<3x4xi8>) {
  ^bb0(%in: i8, %out: i8):
    linalg.yield %in : i8
  }
  return
}

// CHECK-LABEL: @no_builtin
// CHECK: linalg.generic
// CHECK: math.sqrt
func.func @no_builtin(%a: memref<3x4xf32>) {
  linalg.generic #rows ins(%a : memref<3x4xf32>) outs(%a : memref<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = math.sqrt %in : f32
    linalg.yield %0 : f32
  }
  return
}

#total = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

// No builtin adds 32-bit integers. Mapping a function saves the loop.
// CHECK-LABEL: @integer_sum
// CHECK:      csl.map({{.*}}) : memref<40xi32{{.*}} callback {
// CHECK-NEXT: ^bb0(%[[TERM:.*]]: i32):
// CHECK-NEXT:   %[[OLD:.*]] = memref.load %arg1[]
// CHECK-NEXT:   %[[NEW:.*]] = arith.addi %[[OLD]], %[[TERM]]
// CHECK-NEXT:   memref.store %[[NEW]], %arg1[]
func.func @integer_sum(%a: memref<40xi32>, %sum: memref<i32>) {
  linalg.generic #total ins(%a : memref<40xi32>) outs(%sum : memref<i32>) {
  ^bb0(%in: i32, %out: i32):
    %0 = arith.addi %out, %in : i32
    linalg.yield %0 : i32
  }
  return
}
