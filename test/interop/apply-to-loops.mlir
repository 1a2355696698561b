// RUN: stencil-opt %s --apply-to-loops --canonicalize --cse | FileCheck %s

!field = !stencil.field<[-1,9]x[0,6]xf32>
!line = !stencil.field<[0,7]xf32>

// CHECK-LABEL: func.func @spread(%arg0: memref<7xf32>, %arg1: memref<60xf32>)
// CHECK: scf.for %[[I:.*]] = %c0 to %c8 step %c1 {
// CHECK: scf.for %[[J:.*]] = %c2 to %c6 step %c1 {
// CHECK: %[[NEXT:.*]] = arith.addi %[[J]], %c1
// CHECK: %[[FROM:.*]] = stencil.subscript %[[NEXT]] of %c7
// CHECK: %[[VALUE:.*]] = memref.load %arg0[%[[FROM]]]
// CHECK: %[[SHIFTED:.*]] = arith.addi %[[I]], %c1
// CHECK: %[[ROW:.*]] = stencil.subscript %[[SHIFTED]] of %c10
// CHECK: %[[START:.*]] = arith.muli %[[ROW]], %c6
// CHECK: %[[COLUMN:.*]] = stencil.subscript %[[J]] of %c6
// CHECK: %[[TO:.*]] = arith.addi %[[COLUMN]], %[[START]]
// CHECK: memref.store %[[VALUE]], %arg1[%[[TO]]]
func.func @spread(%line: !line, %out: !field) {
  stencil.apply(%in = %line : !line) outs (%out : !field) {
    %value = stencil.access %in[_, 1] : !line
    stencil.return %value : f32
  } to <[0, 2], [8, 6]>
  return
}
