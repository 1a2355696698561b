// RUN: stencil-opt %s --stencil-forward-stores | FileCheck %s

// CHECK-LABEL: @past_other_stores
// CHECK-NOT: memref.load
// CHECK: return %arg3
func.func @past_other_stores(%a: memref<8xf32>, %b: memref<8xf32>, %i: index, %x: f32, %y: f32) -> f32 {
  %one = arith.constant 1 : index
  %next = arith.addi %i, %one : index
  memref.store %x, %a[%i] : memref<8xf32>
  memref.store %y, %a[%next] : memref<8xf32>
  memref.store %y, %b[%i] : memref<8xf32>
  %r = memref.load %a[%i] : memref<8xf32>
  return %r : f32
}

// CHECK-LABEL: @under_another_name
// CHECK: memref.load
func.func @under_another_name(%a: memref<8xf32>, %b: memref<8xf32>, %c: i1, %i: index, %x: f32, %y: f32) -> f32 {
  %p = arith.select %c, %a, %b : memref<8xf32>
  memref.store %x, %a[%i] : memref<8xf32>
  memref.store %y, %p[%i] : memref<8xf32>
  %r = memref.load %a[%i] : memref<8xf32>
  return %r : f32
}

// CHECK-LABEL: @overwritten_by_the_last_iteration
// CHECK: scf.for
// CHECK-NEXT: memref.load
func.func @overwritten_by_the_last_iteration(%a: memref<8xf32>, %i: index, %n: index, %x: f32) {
  memref.store %x, %a[%i] : memref<8xf32>
  scf.for %k = %i to %n step %n {
    %old = memref.load %a[%i] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    memref.store %new, %a[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @overwritten_unread
// CHECK-NEXT: memref.store %arg3
// CHECK-NEXT: return
func.func @overwritten_unread(%a: memref<8xf32>, %i: index, %x: f32, %y: f32) {
  memref.store %x, %a[%i] : memref<8xf32>
  memref.store %y, %a[%i] : memref<8xf32>
  return
}

// CHECK-LABEL: @perhaps_read_first
// CHECK-COUNT-2: memref.store
func.func @perhaps_read_first(%a: memref<8xf32>, %i: index, %j: index, %x: f32) {
  memref.store %x, %a[%i] : memref<8xf32>
  %y = memref.load %a[%j] : memref<8xf32>
  memref.store %y, %a[%i] : memref<8xf32>
  return
}
