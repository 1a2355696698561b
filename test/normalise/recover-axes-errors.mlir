// RUN: stencil-opt %s --stencil-recover-axes --split-input-file --verify-diagnostics

func.func @pointers(%p: memref<?xf32>, %i: index) {
  // expected-error @below {{'rows' holds pointers that cannot be followed}}
  // expected-note @below {{before the region}}
  %rows = memref.alloca() {stencil.name = "rows"} : memref<8xmemref<?xf32>>
  memref.store %p, %rows[%i] : memref<8xmemref<?xf32>>
  return
}

// -----

func.func @extent(%a: memref<?xf32> {stencil.name = "a"}, %i: index, %x: f32) {
  %at = stencil.subscript %i of %i
  // expected-error @below {{an extent of 'a' changes as the region runs}}
  // expected-note @below {{largest extents}}
  memref.store %x, %a[%at] : memref<?xf32>
  return
}
