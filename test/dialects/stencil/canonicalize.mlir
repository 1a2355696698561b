// RUN: stencil-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @require
// CHECK-NEXT: stencil.require %arg0, "unknown"
// CHECK-NEXT: return
func.func @require(%holds: i1) {
  %true = arith.constant true
  stencil.require %true, "proved"
  stencil.require %holds, "unknown"
  return
}

// CHECK-LABEL: func.func @effects
// CHECK-NOT: stencil.load
// CHECK: stencil.apply() outs
// CHECK-NOT: stencil.apply
func.func @effects(%field: !stencil.field<[0,4]xindex>) {
  %unused = stencil.load %field : !stencil.field<[0,4]xindex> -> !stencil.temp<?xindex>
  stencil.apply() outs (%field : !stencil.field<[0,4]xindex>) {
    %i = stencil.index 0 <[0]>
    stencil.return %i : index
  } to <[0], [4]>
  %dead = stencil.apply() -> (!stencil.temp<?xindex>) {
    %i = stencil.index 0 <[0]>
    stencil.return %i : index
  }
  return
}
