// RUN: stencil-opt %s --bufferize-temps --verify-diagnostics --split-input-file | FileCheck %s

!field = !stencil.field<[-2,10]xf32>
!temp = !stencil.temp<?xf32>

// CHECK-LABEL: func.func @rotated
// CHECK-NOT: stencil.alloc
// CHECK: iter_args(%[[U:.*]] = %arg0, %[[V:.*]] = %arg1)
// CHECK-NEXT: stencil.apply(%{{.*}} = %[[U]] : {{.*}}) outs (%[[V]] :
// CHECK: } to <[0], [8]>
// CHECK-NEXT: scf.yield
func.func @rotated(%a: !field, %b: !field, %n: index) {
  %last:2 = scf.for %t = %n to %n step %n iter_args(%u = %a, %v = %b) -> (!field, !field) {
    %old = stencil.load %u : !field -> !temp
    %new = stencil.apply(%in = %old : !temp) -> (!temp) {
      %left = stencil.access %in[-1] : !temp
      stencil.return %left : f32
    }
    stencil.store %new to %v(<[0], [8]>) : !temp to !field
    scf.yield %v, %u : !field, !field
  }
  return
}

// The first apply covers what the second reads.
// CHECK-LABEL: func.func @chained
// CHECK: %[[FLUX:.*]] = stencil.alloc : !stencil.field<[-1,9]xf32>
// CHECK: stencil.apply(%{{.*}} = %arg0 : {{.*}}) outs (%[[FLUX]] :
// CHECK: } to <[-1], [9]>
// CHECK: stencil.apply(%{{.*}} = %[[FLUX]] : {{.*}}) outs (%arg0 :
func.func @chained(%u: !field) {
  %old = stencil.load %u : !field -> !temp
  %flux = stencil.apply(%in = %old : !temp) -> (!temp) {
    %right = stencil.access %in[1] : !temp
    stencil.return %right : f32
  }
  %new = stencil.apply(%in = %flux : !temp) -> (!temp) {
    %left = stencil.access %in[-1] : !temp
    %right = stencil.access %in[1] : !temp
    %difference = arith.subf %right, %left : f32
    stencil.return %difference : f32
  }
  stencil.store %new to %u(<[0], [8]>) : !temp to !field
  return
}

// CHECK-LABEL: func.func @in_place
// CHECK: %[[COPY:.*]] = stencil.alloc : !stencil.field<[-1,7]xf32>
// CHECK: stencil.apply(%{{.*}} = %arg0 : {{.*}}) outs (%[[COPY]] :
// CHECK: stencil.apply(%{{.*}} = %[[COPY]] : {{.*}}) outs (%arg0 :
func.func @in_place(%u: !field) {
  stencil.apply(%in = %u : !field) outs (%u : !field) {
    %left = stencil.access %in[-1] : !field
    stencil.return %left : f32
  } to <[0], [8]>
  return
}

// CHECK-LABEL: func.func @exchanged
// CHECK: %[[COPY:.*]] = stencil.alloc
// CHECK-NOT: stencil.alloc
// CHECK: stencil.apply(%{{.*}} = %arg1 : {{.*}}) outs (%[[COPY]] :
// CHECK: stencil.apply(%{{.*}} = %arg0 : {{.*}}) outs (%arg1 :
// CHECK: stencil.apply(%{{.*}} = %[[COPY]] : {{.*}}) outs (%arg0 :
func.func @exchanged(%a: !field, %b: !field) {
  %x = stencil.load %a : !field -> !temp
  %y = stencil.load %b : !field -> !temp
  stencil.store %x to %b(<[0], [8]>) : !temp to !field
  stencil.store %y to %a(<[0], [8]>) : !temp to !field
  return
}

// The load must not see the store that follows it.
// CHECK-LABEL: func.func @late_store
// CHECK: %[[HELD:.*]] = stencil.alloc
// CHECK: stencil.apply(%{{.*}} = %arg2 : f32) outs (%[[HELD]] :
func.func @late_store(%a: !field, %b: !field, %c: f32) {
  %new = stencil.apply(%v = %c : f32) -> (!temp) {
    stencil.return %v : f32
  }
  %old = stencil.load %a : !field -> !temp
  stencil.store %old to %b(<[0], [8]>) : !temp to !field
  stencil.store %new to %a(<[0], [8]>) : !temp to !field
  return
}

// -----

!field = !stencil.field<[0,8]xf32>

func.func @outside(%a: !field, %b: !field) {
  stencil.apply(%in = %a : !field) outs (%b : !field) {
    // expected-error @+2 {{this reads #stencil.bounds<[-1], [7]>, outside '!stencil.field<[0,8]xf32>'}}
    // expected-note @+1 {{widen the field's halo}}
    %left = stencil.access %in[-1] : !field
    stencil.return %left : f32
  } to <[0], [8]>
  return
}
