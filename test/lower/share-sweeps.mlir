// RUN: stencil-opt %s --csl-allocate-memory --csl-share-sweeps=always --canonicalize | FileCheck %s
// RUN: stencil-opt %s --csl-allocate-memory --csl-share-sweeps | FileCheck %s --check-prefix=FITS

// FITS:     @b_data
// FITS-NOT: call

// CHECK:      name = "a", offset = 0 : i64, {{[^"]*}} symbol = "arrays_f32"
// CHECK-SAME: name = "b", offset = 12 : i64, {{[^"]*}} symbol = "arrays_f32"
// CHECK-SAME: symbols = [{elements = 36 : i64, name = "arrays_f32", type = "f32"}]
// CHECK:      func.func @run
// The second copy starts from what the first gave.
// CHECK:      call @[[SWEEP:sweep_line_[0-9]+]](
// CHECK:      %[[FIRST:.*]] = memref.load
// CHECK:      call @[[SWEEP]]({{.*}}%[[FIRST]]
// CHECK:      call @[[SWEEP]](
// The last sweep adds where the others multiply.
// CHECK:      scf.for
// CHECK:      func.func private @[[SWEEP]](%{{[a-z0-9]+}}: index, %{{[a-z0-9]+}}: f32, %{{[a-z0-9]+}}: index)
// CHECK:      scf.for
// CHECK:      memref.get_global @[[SWEEP]]_result
func.func @kernel(%a: memref<8xf32> {stencil.name = "a"}, %b: memref<8xf32> {stencil.name = "b"},
                  %c: memref<8xf32> {stencil.name = "c"}, %start: f32 {stencil.name = "start"}) -> f32
    attributes {csl_stencil.fabric = array<i64: 2, 1>} {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %6 = arith.constant 6 : index
  %8 = arith.constant 8 : index
  %p = scf.for %i = %0 to %8 step %1 iter_args(%s = %start) -> f32 {
    %x = memref.load %a[%i] : memref<8xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.mulf %y, %s : f32
    %w = arith.divf %z, %x : f32
    %t1 = arith.subf %w, %y : f32
    %t2 = arith.mulf %t1, %w : f32
    %t3 = arith.subf %t2, %x : f32
    %t4 = arith.mulf %t3, %t1 : f32
    %v = arith.subf %t4, %z : f32
    memref.store %v, %a[%i] : memref<8xf32>
    scf.yield %z : f32
  }
  %q = scf.for %i = %0 to %6 step %1 iter_args(%s = %p) -> f32 {
    %x = memref.load %b[%i] : memref<8xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.mulf %y, %s : f32
    %w = arith.divf %z, %x : f32
    %t1 = arith.subf %w, %y : f32
    %t2 = arith.mulf %t1, %w : f32
    %t3 = arith.subf %t2, %x : f32
    %t4 = arith.mulf %t3, %t1 : f32
    %v = arith.subf %t4, %z : f32
    memref.store %v, %b[%i] : memref<8xf32>
    scf.yield %z : f32
  }
  %r = scf.for %i = %0 to %8 step %1 iter_args(%s = %q) -> f32 {
    %x = memref.load %c[%i] : memref<8xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.mulf %y, %s : f32
    %w = arith.divf %z, %x : f32
    %t1 = arith.subf %w, %y : f32
    %t2 = arith.mulf %t1, %w : f32
    %t3 = arith.subf %t2, %x : f32
    %t4 = arith.mulf %t3, %t1 : f32
    %v = arith.subf %t4, %z : f32
    memref.store %v, %c[%i] : memref<8xf32>
    scf.yield %z : f32
  }
  %t = scf.for %i = %0 to %8 step %1 iter_args(%s = %r) -> f32 {
    %x = memref.load %c[%i] : memref<8xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.addf %y, %s : f32
    %w = arith.divf %z, %x : f32
    %t1 = arith.subf %w, %y : f32
    %t2 = arith.mulf %t1, %w : f32
    %t3 = arith.subf %t2, %x : f32
    %t4 = arith.mulf %t3, %t1 : f32
    %v = arith.subf %t4, %z : f32
    memref.store %v, %c[%i] : memref<8xf32>
    scf.yield %z : f32
  }
  %all = arith.addf %t, %start : f32
  return %all : f32
}
