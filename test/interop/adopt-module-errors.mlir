// RUN: stencil-opt %s --adopt-module --split-input-file --verify-diagnostics

func.func @f() {
  return
}
// expected-error @+2 {{a module must hold one function}}
// expected-note @+1 {{a file of its own}}
func.func @g() {
  return
}

// -----

// expected-error @+2 {{no function here has a body}}
// expected-note @+1 {{put the kernel}}
module {
}

// -----

func.func @f() {
  // expected-remark @+1 {{the timer calls are dropped}}
  %start = call @timer_start() : () -> f64
  // expected-error @+2 {{the kernel computes with a timer's value}}
  // expected-note @+1 {{on the host}}
  %twice = arith.addf %start, %start : f64
  return
}
func.func private @timer_start() -> f64

// -----

func.func @f() {
  // expected-error @+2 {{cannot translate 'func.call'}}
  // expected-note @+1 {{write the kernel with}}
  call @other() : () -> ()
  return
}
func.func private @other()

// -----

// expected-error @+2 {{this field has no bounds}}
// expected-note @+1 {{in its type}}
func.func @f(%u: !stencil.field<?xf32>) {
  return
}

// -----

// expected-error @+2 {{cannot translate !stencil.field}}
// expected-note @+1 {{fields of scalars}}
func.func @f(%u: !stencil.field<[0,4]xtensor<4xf32>>) {
  return
}

// -----

// expected-error @+2 {{cannot translate memref<?xf32>}}
// expected-note @+1 {{static shape}}
func.func @f(%u: memref<?xf32>) {
  return
}

// -----

// expected-error @+2 {{2^31 points or more}}
// expected-note @+1 {{smaller}}
func.func @f(%u: !stencil.field<[0,65536]x[0,32768]xf32>) {
  return
}

// -----

// expected-error @+2 {{an argument cannot be a temp}}
// expected-note @+1 {{pass a field}}
func.func @f(%u: !stencil.temp<?xf32>) {
  return
}

// -----

func.func @f(%u: !stencil.field<[0,4]xf32>, %c: i1) {
  %t = stencil.load %u : !stencil.field<[0,4]xf32> -> !stencil.temp<?xf32>
  // expected-error @+2 {{a stencil's input passes through this op}}
  // expected-note @+1 {{store it in a field}}
  %same = arith.select %c, %t, %t : !stencil.temp<?xf32>
  return
}

// -----

func.func @f(%u: !stencil.field<[0,4]xf32>, %c: i1) {
  scf.if %c {
    %t = stencil.alloc : !stencil.field<[0,4]xf32>
    // expected-error @+2 {{a temporary field leaves its scope}}
    // expected-note @+1 {{at the top}}
    %any = arith.select %c, %t, %u : !stencil.field<[0,4]xf32>
  }
  return
}

// -----

func.func @f(%m: memref<f32>, %c: f32) {
  %t = stencil.apply(%cell = %m : memref<f32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+2 {{an apply cannot hold this memory operation}}
    // expected-note @+1 {{return what it computes}}
    memref.store %v, %cell[] : memref<f32>
    stencil.return %v : f32
  }
  return
}
