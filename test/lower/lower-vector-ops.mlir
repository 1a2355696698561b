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
// CHECK-COUNT-2: scf.for
// CHECK: math.sqrt
func.func @no_builtin(%a: memref<3x4xf32>) {
  linalg.generic #rows ins(%a : memref<3x4xf32>) outs(%a : memref<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = math.sqrt %in : f32
    linalg.yield %0 : f32
  }
  return
}
