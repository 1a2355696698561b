// RUN: stencil-opt %s --stencil-number-buffers | FileCheck %s

// CHECK-LABEL: @ends_on_first
// CHECK: %[[R:.*]]:2 = scf.for {{.*}} iter_args(%[[P:.*]] = %c{{[01]}}, %[[Q:.*]] = %c{{[01]}}) -> (index, index)
// CHECK-NEXT: scf.yield %[[Q]], %[[P]]
// CHECK: arith.cmpi eq, %[[R]]#
func.func @ends_on_first(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) -> i1 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r:2 = scf.for %i = %zero to %n step %one iter_args(%p = %a, %q = %b) -> (memref<?xf32>, memref<?xf32>) {
    scf.yield %q, %p : memref<?xf32>, memref<?xf32>
  }
  %x = memref.extract_aligned_pointer_as_index %r#0 : memref<?xf32> -> index
  %y = memref.extract_aligned_pointer_as_index %a : memref<?xf32> -> index
  %same = arith.cmpi eq, %x, %y : index
  return %same : i1
}
