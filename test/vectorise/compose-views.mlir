// RUN: stencil-opt %s --csl-compose-views | FileCheck %s

!rows = memref<4x8xf32, strided<[20, 1], offset: 22>>
!column = memref<4xf32, strided<[20], offset: 25>>
!pair = memref<2xf32, strided<[40], offset: 45>>

// CHECK-LABEL: @views
// CHECK-NOT: memref.subview
// CHECK:     %[[ROW:.*]] = memref.reinterpret_cast %arg0 to offset: [0], sizes: [100], strides: [1]
// CHECK:     %[[PAIR:.*]] = memref.reinterpret_cast %arg0 to offset: [45], sizes: [2], strides: [40]
// CHECK:     linalg.fill {{.*}} outs(%[[PAIR]]
// CHECK:     %[[STRIDE:.*]] = arith.constant 20
// CHECK:     %[[DOWN:.*]] = arith.muli %arg1, %[[STRIDE]]
// CHECK:     %[[START:.*]] = arith.constant 25
// CHECK:     %[[AT:.*]] = arith.addi %[[DOWN]], %[[START]]
// CHECK:     %[[OLD:.*]] = memref.load %[[ROW]][%[[AT]]]
// CHECK:     %[[LAST:.*]] = arith.constant 85
// CHECK:     memref.store %[[OLD]], %[[ROW]][%[[LAST]]]
func.func @views(%a: memref<10x10xf32>, %i: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %rows = memref.subview %a[2, 2] [4, 8] [2, 1] : memref<10x10xf32> to !rows
  %column = memref.subview %rows[0, 3] [4, 1] [1, 1] : !rows to !column
  %pair = memref.subview %column[1] [2] [2] : !column to !pair
  linalg.fill ins(%v : f32) outs(%pair : !pair)
  %old = memref.load %column[%i] : !column
  memref.store %old, %pair[%c1] : !pair
  return
}
