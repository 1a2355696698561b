// RUN: stencil-opt %s --split-input-file --verify-diagnostics

!grid = memref<8x8xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>
func.func @neighbour(%b: !grid, %v: f32) {
  %c1 = arith.constant 1 : index
  stencil.sweep (%x = 0 to 7, %y = 0 to 8) {
    %east = arith.addi %x, %c1 : index
    // expected-error @+1 {{must be to the sweep's own point along x}}
    memref.store %v, %b[%east, %y] : !grid
  }
  return
}

// -----

!grid = memref<8x8xf32, #stencil.grid<axes [0, 1] origin [0, 1]>>
func.func @origin(%b: !grid, %v: f32) {
  stencil.sweep (%x = 0 to 8, %y = 1 to 8) {
    // expected-error @+1 {{must be to the sweep's own point along y}}
    memref.store %v, %b[%x, %y] : !grid
  }
  return
}

// -----

!line = memref<8xf32, #stencil.grid<axes [0, -1] origin [0, 0]>>
func.func @copies(%b: !line, %v: f32) {
  stencil.sweep (%x = 0 to 8, %y = 0 to 2) {
    // expected-error @+1 {{changes an array that every PE along y has a copy of}}
    memref.store %v, %b[%x] : !line
  }
  return
}

// -----

!line = memref<8xf32, #stencil.grid<axes [0, -1] origin [0, 0]>>
func.func @control(%b: !line, %i: index, %v: f32) attributes {stencil.tile = array<i64: 1, 1>} {
  // expected-error @+1 {{to a distributed array must be in a sweep}}
  memref.store %v, %b[%i] : !line
  return
}

// -----

func.func @check(%holds: i1) {
  stencil.sweep (%x = 0 to 8, %y = *) {
    // expected-error @+1 {{must be in control code}}
    stencil.require %holds, "never"
  }
  return
}

// -----

func.func @product(%one: f32) {
  %sum = stencil.sweep (%x = 0 to 8, %y = *) reduce(add %s = %one : f32) {
    // expected-error @+1 {{may not use the accumulator of a sweep's add}}
    %next = arith.mulf %s, %one : f32
    stencil.yield %next : f32
  }
  return
}

// -----

func.func @dropped(%one: f32) {
  %sum = stencil.sweep (%x = 0 to 8, %y = *) reduce(add %s = %one : f32) {
    // expected-error @+1 {{must pass on each accumulator}}
    stencil.yield %one : f32
  }
  return
}

// -----

// expected-error @+1 {{needs a positive stencil.tile for x and y}}
func.func private @tile() attributes {stencil.tile = array<i64: 0, 1>}

// -----

// expected-error @+1 {{has an array that lacks a distributed axis}}
func.func private @axis(memref<8xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>)
    attributes {stencil.tile = array<i64: 1, 1>}

// -----

// expected-error @+1 {{has an array of unknown size}}
func.func private @size(memref<?xf32>) attributes {stencil.tile = array<i64: 1, 1>}

// -----

// expected-error @+1 {{a count at each end of each axis, with lines left between}}
func.func private @ghosts(memref<4xf32> {stencil.ghosts = array<i64: 2, 2>})

// -----

// expected-error @+1 {{a stride for each axis}}
func.func private @host(memref<4x4xf32> {stencil.host = {offset = 0, first = 0, end = 16, strides = array<i64: 1>}})

// -----

// expected-error @+1 {{needs the name of a number type}}
func.func private @type(f32 {stencil.host_type = "float"})

// -----

func.func @reach(%a: memref<4xf32>, %i: index) {
  // expected-error @+1 {{a load with a range along x and along y}}
  %v = memref.load %a[%i] {stencil.reach = array<i64: 1, -1, 0, 0>} : memref<4xf32>
  return
}

// -----

// expected-error @+1 {{needs to be an scf.for}}
func.func private @parallel() attributes {stencil.parallel}
