// RUN: stencil-opt %s --csl-count-repeats | FileCheck %s

// Three copies of one loop, and arrays that leave less room than they take.
// CHECK: func.func @crowded({{.*}}csl.distinct_code = {{(0\.[4-7]|[4-7]\.[0-9]+e-01)}}
func.func @crowded(%a: memref<11000xf32>) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %n = arith.constant 9 : index
  scf.for %i = %0 to %n step %1 {
    %x = memref.load %a[%i] : memref<11000xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.addf %y, %x : f32
    %p = arith.mulf %z, %y : f32
    %q = arith.subf %p, %x : f32
    %r = arith.mulf %q, %q : f32
    %s = arith.addf %r, %z : f32
    %t = arith.mulf %s, %p : f32
    %u = arith.subf %t, %y : f32
    %v = arith.mulf %u, %s : f32
    memref.store %v, %a[%i] : memref<11000xf32>
  }
  scf.for %i = %0 to %n step %1 {
    %x = memref.load %a[%i] : memref<11000xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.addf %y, %x : f32
    %p = arith.mulf %z, %y : f32
    %q = arith.subf %p, %x : f32
    %r = arith.mulf %q, %q : f32
    %s = arith.addf %r, %z : f32
    %t = arith.mulf %s, %p : f32
    %u = arith.subf %t, %y : f32
    %v = arith.mulf %u, %s : f32
    memref.store %v, %a[%i] : memref<11000xf32>
  }
  scf.for %i = %0 to %n step %1 {
    %x = memref.load %a[%i] : memref<11000xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.addf %y, %x : f32
    %p = arith.mulf %z, %y : f32
    %q = arith.subf %p, %x : f32
    %r = arith.mulf %q, %q : f32
    %s = arith.addf %r, %z : f32
    %t = arith.mulf %s, %p : f32
    %u = arith.subf %t, %y : f32
    %v = arith.mulf %u, %s : f32
    memref.store %v, %a[%i] : memref<11000xf32>
  }
  return
}
