// RUN: stencil-opt %s --csl-tile-strips | FileCheck %s

#each = affine_map<(k) -> (k)>
#along = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
!long = memref<5001xf32>

// A whole temporary would not fit beside the arrays.
// CHECK-LABEL: @strips
// CHECK: scf.for
// CHECK:   memref.subview {{.*}} [[[WIDTH:[0-9][0-9][0-9]]]] [1]
// CHECK:   linalg.generic {{.*}} outs({{.*}} : memref<[[WIDTH]]xf32
// CHECK: memref.subview
// CHECK: linalg.generic
func.func @strips(%as: !long, %bs: !long) {
  linalg.generic #along ins(%bs : !long) outs(%as : !long) {
  ^bb0(%b: f32, %a: f32):
    %0 = arith.addf %a, %b : f32
    %1 = arith.subf %a, %b : f32
    %2 = arith.mulf %0, %1 : f32
    linalg.yield %2 : f32
  }
  return
}

#five = affine_map<(a, b, c, d, e) -> (a, b, c, d, e)>
!deep = memref<2x2x2x2x9xf32>

// A DSD has at most four dimensions.
// CHECK-LABEL: @deep
// CHECK:     scf.for
// CHECK-NOT: scf.for
// CHECK:     linalg.generic {{.*}} outs({{.*}} : memref<2x2x2x9xf32
func.func @deep(%a: !deep) {
  linalg.generic {indexing_maps = [#five], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} outs(%a : !deep) {
  ^bb0(%old: f32):
    %0 = arith.negf %old : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK-LABEL: @scalar
// CHECK: linalg.generic {{.*}}csl.by_lane
func.func @scalar(%a: memref<9xi32>, %b: memref<9xi32>) {
  linalg.generic #along ins(%b : memref<9xi32>) outs(%a : memref<9xi32>) {
  ^bb0(%in: i32, %out: i32):
    %0 = arith.muli %in, %out : i32
    linalg.yield %0 : i32
  }
  return
}
