// RUN: stencil-opt %s --stencil-mem2reg | FileCheck %s --implicit-check-not=memref.alloca --implicit-check-not=poison

// CHECK-LABEL: @conditional_sum
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %arg2)
// CHECK:   %[[NEW:.*]] = scf.if
// CHECK:     arith.addf %[[OLD]], %arg2
// CHECK:   } else {
// CHECK:     scf.yield %[[OLD]]
// CHECK:   scf.yield %[[NEW]]
// CHECK: return %[[SUM]]
func.func @conditional_sum(%n: index, %c: i1, %x: f32) -> f32 {
  %sum = memref.alloca() : memref<f32>
  memref.store %x, %sum[] : memref<f32>
  scf.for %i = %n to %n step %n {
    scf.if %c {
      %old = memref.load %sum[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %sum[] : memref<f32>
    }
  }
  %r = memref.load %sum[] : memref<f32>
  return %r : f32
}

// CHECK-LABEL: @swapped_pointers
// CHECK: scf.while
// CHECK: ^bb0(%[[A:.*]]: memref<?xf32>, %[[B:.*]]: memref<?xf32>):
// CHECK:   scf.yield %[[B]], %[[A]]
func.func @swapped_pointers(%a: memref<?xf32>, %b: memref<?xf32>, %c: i1) -> memref<?xf32> {
  %p = memref.alloca() : memref<memref<?xf32>>
  %q = memref.alloca() : memref<memref<?xf32>>
  memref.store %a, %p[] : memref<memref<?xf32>>
  memref.store %b, %q[] : memref<memref<?xf32>>
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    %x = memref.load %p[] : memref<memref<?xf32>>
    %y = memref.load %q[] : memref<memref<?xf32>>
    memref.store %y, %p[] : memref<memref<?xf32>>
    memref.store %x, %q[] : memref<memref<?xf32>>
    scf.yield
  }
  %r = memref.load %p[] : memref<memref<?xf32>>
  return %r : memref<?xf32>
}

// A value that only feeds itself is not carried, and needs no default.
// CHECK-LABEL: @dead_counter
// CHECK-NOT: iter_args
// CHECK: return
func.func @dead_counter(%n: index, %out: memref<?xindex>) {
  %count = memref.alloca() : memref<index>
  scf.for %i = %n to %n step %n {
    %old = memref.load %count[] : memref<index>
    %new = arith.addi %old, %i : index
    memref.store %new, %count[] : memref<index>
    memref.store %i, %out[%i] : memref<?xindex>
  }
  return
}

// CHECK-LABEL: @diamond
// CHECK: cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : i32)
// CHECK: cf.br ^bb2(%arg2 : i32)
// CHECK: ^bb2(%[[MERGED:[0-9]+]]: i32):
// CHECK: return %[[MERGED]]
func.func @diamond(%c: i1, %x: i32, %y: i32) -> i32 {
  %read = memref.alloca() : memref<i32>
  %unread = memref.alloca() : memref<i32>
  memref.store %x, %read[] : memref<i32>
  cf.cond_br %c, ^side, ^join
^side:
  memref.store %y, %read[] : memref<i32>
  memref.store %y, %unread[] : memref<i32>
  cf.br ^join
^join:
  %r = memref.load %read[] : memref<i32>
  return %r : i32
}

// CHECK-LABEL: @never_written
// CHECK: %[[NONE:.*]] = ub.poison
// CHECK: return %[[NONE]]
func.func @never_written() -> i32 {
  %slot = memref.alloca() : memref<i32>
  %r = memref.load %slot[] : memref<i32>
  return %r : i32
}

func.func private @keep(memref<i32>)

// CHECK-LABEL: @blocked
// CHECK-COUNT-2: memref.alloca
func.func @blocked(%x: i32) -> (i32, i32) {
  %escapes = memref.alloca() : memref<i32>
  %in_unknown_region = memref.alloca() : memref<i32>
  call @keep(%escapes) : (memref<i32>) -> ()
  scf.execute_region {
    memref.store %x, %in_unknown_region[] : memref<i32>
    scf.yield
  }
  %a = memref.load %escapes[] : memref<i32>
  %b = memref.load %in_unknown_region[] : memref<i32>
  return %a, %b : i32, i32
}
