// RUN: stencil-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{result #0 must be field}}
  %a = "stencil.alloc"() : () -> f32
  return
}

// -----

func.func @f(%a: !stencil.field<[0,4]xf32>) {
  // expected-error @+1 {{cannot change bounds that are known}}
  %b = stencil.cast %a : !stencil.field<[0,4]xf32> -> !stencil.field<[0,5]xf32>
  return
}

// -----

func.func @f(%a: !stencil.field<[0,4]xf32>) {
  // expected-error @+1 {{cannot change the rank or the element type}}
  %t = stencil.load %a : !stencil.field<[0,4]xf32> -> !stencil.temp<?xi32>
  return
}

// -----

func.func @f(%a: !stencil.field<[0,4]xf32>) {
  // expected-error @+1 {{reaches outside}}
  %t = stencil.load %a : !stencil.field<[0,4]xf32> -> !stencil.temp<[-1,4]xf32>
  return
}

// -----

func.func @f(%a: !stencil.field<[0,4]xf32>, %t: !stencil.temp<?xf32>) {
  // expected-error @+1 {{reaches outside}}
  stencil.store %t to %a(<[0], [5]>) : !stencil.temp<?xf32> to !stencil.field<[0,4]xf32>
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>) {
  // expected-error @+1 {{have same type}}
  %b = stencil.buffer %t : !stencil.temp<?xf32> -> !stencil.temp<?x?xf32>
  return
}

// -----

func.func @f(%c: f32) {
  // expected-error @+1 {{needs an argument of the same type for each input}}
  %r = "stencil.apply"(%c) <{operandSegmentSizes = array<i32: 1, 0>}> ({
    %v = arith.constant 0.0 : f32
    stencil.return %v : f32
  }) : (f32) -> !stencil.temp<?xf32>
  return
}

// -----

func.func @f(%c: f32) {
  // expected-error @+1 {{needs either results or outputs}}
  stencil.apply(%v = %c : f32) -> () {
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%c: f32, %a: !stencil.field<[0,4]xf32>) {
  // expected-error @+1 {{needs bounds for its outputs}}
  stencil.apply(%v = %c : f32) outs (%a : !stencil.field<[0,4]xf32>) {
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%c: f32, %a: !stencil.field<[0,4]xf32>) {
  // expected-error @+1 {{reaches outside}}
  stencil.apply(%v = %c : f32) outs (%a : !stencil.field<[0,4]xf32>) {
    stencil.return %v : f32
  } to <[0], [5]>
  return
}

// -----

func.func @f(%c: f32) {
  // expected-error @+1 {{must end with 'stencil.return'}}
  %r = stencil.apply(%v = %c : f32) -> (!stencil.temp<?xf32>) {
    scf.yield
  }
  return
}

// -----

func.func @f(%c: f32) {
  // expected-error @+1 {{needs the same bounds on all results}}
  %r:2 = stencil.apply(%v = %c : f32) -> (!stencil.temp<?xf32>, !stencil.temp<?x?xf32>) {
    stencil.return %v, %v : f32, f32
  }
  return
}

// -----

func.func @f(%c: f32) {
  %r = stencil.apply(%v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{cannot be nested in another apply}}
    %s = stencil.apply(%w = %v : f32) -> (!stencil.temp<?xf32>) {
      stencil.return %w : f32
    }
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>) {
  // expected-error @+1 {{must be inside 'stencil.apply'}}
  %v = stencil.access %t[0] : !stencil.temp<?xf32>
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{expected a temp or a field}}
    %a = stencil.access %v[0] : f32
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{needs offsets that fit 32 bits}}
    %a = stencil.access %u[4294967296] : !stencil.temp<?xf32>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{must give the element type of its source}}
    %a = "stencil.access"(%u) <{offset = #stencil.index<[0]>}> : (!stencil.temp<?xf32>) -> i32
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{needs an offset for each axis of its source}}
    %a = stencil.access %u[0, 0] : !stencil.temp<?xf32>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?x?xf32>) {
    // expected-error @+1 {{needs '_' for each axis that its source lacks}}
    %a = stencil.access %u[0] : !stencil.temp<?xf32>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?x?xf32>) {
    // expected-error @+1 {{must map its offsets to rising axes of the apply}}
    %a = stencil.access %u[_, _, 0] : !stencil.temp<?xf32>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{needs an axis of the apply}}
    %i = stencil.index 1 <[0]>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{the result holds the operand's type}}
    %w = "stencil.store_result"(%v) : (f32) -> !stencil.result<i32>
    stencil.return %v : f32
  }
  return
}

// -----

func.func @f(%t: !stencil.temp<?xf32>, %c: f32) {
  %r = stencil.apply(%u = %t : !stencil.temp<?xf32>, %v = %c : f32) -> (!stencil.temp<?xf32>) {
    // expected-error @+1 {{needs an element of each result or output}}
    stencil.return %v, %v : f32, f32
  }
  return
}
