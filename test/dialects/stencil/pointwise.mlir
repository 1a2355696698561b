// RUN: stencil-opt %s | stencil-opt | FileCheck %s
// RUN: stencil-opt %s --mlir-print-op-generic | stencil-opt | FileCheck %s

!field = !stencil.field<[-1,9]x[0,4]xf32>
!temp = !stencil.temp<?x?xf32>

// CHECK-LABEL: func.func private @types
// CHECK-SAME: !stencil.field<?x?x?xf64>
// CHECK-SAME: !stencil.temp<[-2,3]x[0,1]xtensor<16xf32>>
// CHECK-SAME: !stencil.result<i32>
// CHECK-SAME: box = #stencil.bounds<[-1, 0], [4, 5]>
// CHECK-SAME: point = #stencil.index<[1, -2, 3]>
func.func private @types(!stencil.field<?x?x?xf64>,
                         !stencil.temp<[-2, 3]x[0, 1]xtensor<16xf32>>,
                         !stencil.result<i32>)
    attributes {box = #stencil.bounds<[-1, 0], [4, 5]>, point = #stencil.index<[1, -2, 3]>}

// CHECK-LABEL: func.func @values
func.func @values(%unknown: !stencil.field<?x?xf32>, %scale: f32) {
  // CHECK: %[[IN:.*]] = stencil.cast %arg0 : !stencil.field<?x?xf32> -> !stencil.field<[-1,9]x[0,4]xf32>
  %in = stencil.cast %unknown : !stencil.field<?x?xf32> -> !field
  // CHECK: %[[OUT:.*]] = stencil.alloc : !stencil.field<[-1,9]x[0,4]xf32>
  %out = stencil.alloc : !field
  // CHECK: %[[OLD:.*]] = stencil.load %[[IN]] : !stencil.field<[-1,9]x[0,4]xf32> -> !stencil.temp<?x?xf32>
  %old = stencil.load %in : !field -> !temp
  // CHECK: %[[NEW:.*]]:2 = stencil.apply(%[[U:.*]] = %[[OLD]] : !stencil.temp<?x?xf32>, %[[S:.*]] = %arg1 : f32) -> (!stencil.temp<?x?xf32>, !stencil.temp<?x?xindex>) attributes {label} {
  %new:2 = stencil.apply(%u = %old : !temp, %s = %scale : f32) -> (!temp, !stencil.temp<?x?xindex>) attributes {label} {
    // CHECK: %[[LEFT:.*]] = stencil.access %[[U]][-1, 0] : !stencil.temp<?x?xf32>
    %left = stencil.access %u[-1, 0] : !temp
    // CHECK: %[[J:.*]] = stencil.index 1 <[0, 2]>
    %j = stencil.index 1 <[0, 2]>
    // CHECK: %[[WRAPPED:.*]] = stencil.store_result %[[LEFT]] : !stencil.result<f32>
    %wrapped = stencil.store_result %left : !stencil.result<f32>
    // CHECK: stencil.return %[[WRAPPED]], %[[J]] : !stencil.result<f32>, index
    stencil.return %wrapped, %j : !stencil.result<f32>, index
  }
  // CHECK: %[[HELD:.*]] = stencil.buffer %[[NEW]]#0 : !stencil.temp<?x?xf32> -> !stencil.temp<?x?xf32>
  %held = stencil.buffer %new#0 : !temp -> !temp
  // CHECK: stencil.store %[[HELD]] to %[[OUT]](<[0, 0], [8, 4]>) : !stencil.temp<?x?xf32> to !stencil.field<[-1,9]x[0,4]xf32>
  stencil.store %held to %out(<[0, 0], [8, 4]>) : !temp to !field
  return
}

// CHECK-LABEL: func.func @outputs
func.func @outputs(%profile: !stencil.field<[0,5]xf32>, %out: !field) {
  // CHECK: stencil.apply(%[[P:.*]] = %arg0 : !stencil.field<[0,5]xf32>) outs (%arg1 : !stencil.field<[-1,9]x[0,4]xf32>) {
  stencil.apply(%p = %profile : !stencil.field<[0,5]xf32>) outs (%out : !field) {
    // CHECK: stencil.access %[[P]][_, 1] : !stencil.field<[0,5]xf32>
    %value = stencil.access %p[_, 1] : !stencil.field<[0,5]xf32>
    stencil.return %value : f32
  // CHECK: } to <[0, 0], [8, 4]>
  } to <[0, 0], [8, 4]>
  return
}

// Older xDSL wrote offsets and bounds as attributes, not properties.
// CHECK-LABEL: func.func @attributes
func.func @attributes(%old: !temp, %out: !field) {
  %new = "stencil.apply"(%old) <{"operandSegmentSizes" = array<i32: 1, 0>}> ({
  ^0(%u: !temp):
    // CHECK: stencil.access %{{.*}}[1, 0]
    %right = "stencil.access"(%u) {"offset" = #stencil.index<[1, 0]>} : (!temp) -> f32
    "stencil.return"(%right) : (f32) -> ()
  }) : (!temp) -> !temp
  // CHECK: stencil.store %{{.*}} to %arg1(<[0, 0], [8, 4]>)
  "stencil.store"(%new, %out) {"bounds" = #stencil.bounds<[0, 0], [8, 4]>} : (!temp, !field) -> ()
  return
}
