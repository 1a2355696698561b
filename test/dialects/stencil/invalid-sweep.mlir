// RUN: stencil-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{needs a range for x and for y}}
  stencil.sweep (%x = 0 to 4) {
  }
  return
}

// -----

func.func @f() {
  stencil.sweep (%x = 0 to 4, %y = *) {
    // expected-error @+1 {{cannot be nested in another sweep}}
    stencil.sweep (%i = 0 to 4, %j = *) {
    }
  }
  return
}

// -----

func.func @f(%zero: f32) {
  // expected-error @+1 {{and a yielded value for each result}}
  %sum = stencil.sweep (%x = 0 to 4, %y = *) reduce(add %s = %zero : f32) {
  }
  return
}

// -----

func.func @f(%zero: f32) {
  // expected-error @+1 {{has a combiner that does not apply to 'f32'}}
  %most = stencil.sweep (%x = 0 to 4, %y = *) reduce(maxsi %s = %zero : f32) {
    stencil.yield %s : f32
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{uses a coordinate along which it runs everywhere}}
  stencil.sweep (%x = 0 to 4, %y = *) {
    %sum = arith.addi %x, %y : index
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has a negative bound or a reversed range}}
  stencil.sweep (%x = 4 to 2, %y = *) {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects parent op 'stencil.sweep'}}
  stencil.yield
}

// -----

func.func @f(%i: i32, %n: index) {
  // expected-error @+1 {{operand #0 must be index}}
  %index = "stencil.subscript"(%i, %n) : (i32, index) -> index
  return
}

// -----

func.func @f(%holds: i1) {
  // expected-error @+1 {{requires attribute 'message'}}
  "stencil.require"(%holds) : (i1) -> ()
  return
}
