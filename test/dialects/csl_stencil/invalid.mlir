// RUN: stencil-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected the x and y offsets of another PE}}
func.func private @self() attributes {swap = #csl_stencil.exchange<to [0, 0]>}

// -----

// expected-error @below {{the grid names an axis that the shape lacks}}
!tile = memref<4xf32, #csl_stencil.tile<<axes [0, 1] origin [0, 0]> shape [16] size [4, 1] before [0, 0]>>

// -----

!tile = memref<6xf32, #csl_stencil.tile<<axes [0, -1] origin [0, 0]> shape [16] size [4, 1] before [1, 0]>>
func.func @deep(%tile: !tile) {
  // expected-error @below {{is deeper than the tile's halo}}
  csl_stencil.transfer "halo" [1, 2, 0, 0] from %tile : !tile
  return
}

// -----

func.func @no_relay(%column: memref<8xf32>) {
  // expected-error @below {{lists a neighbour before the PE that relays it}}
  %0 = "csl_stencil.prefetch"(%column) <{swaps = [#csl_stencil.exchange<to [1, 1]>]}> : (memref<8xf32>) -> memref<1x8xf32>
  return
}

// -----

func.func @reshaped(%line: memref<8xf32>, %x: index) {
  // expected-error @below {{must keep the static shape of its source}}
  %0 = csl_stencil.transfer "broadcast" [0, 0, 3] owner %x from %line : memref<8xf32> -> memref<4xf32>
  return
}

// -----

func.func @no_combiner(%v: f32) {
  // expected-error @below {{needs one combiner for each value}}
  %0 = csl_stencil.all_reduce [] %v : f32
  return
}

// -----

func.func @diagonal(%column: memref<8xf32>, %w: f32) {
  // expected-error @below {{cannot stream from a diagonal neighbour}}
  csl_stencil.stream %column into %column swaps [#csl_stencil.exchange<to [1, 1]>] weights(%w) : memref<8xf32>, memref<8xf32>
  return
}

// -----

!c = memref<8xf32>
func.func @chunk_size(%column: !c) {
  // expected-error @below {{expects receive_chunk to take 'memref<1x3xf32>'}}
  csl_stencil.apply(%column : !c, %column : !c) -> () <{swaps = [#csl_stencil.exchange<to [1, 0]>], num_chunks = 3}> ({
  ^bb0(%rows: memref<1x2xf32>, %offset: index, %acc: !c):
    csl_stencil.yield
  }, {
  ^bb0(%own: !c, %acc: !c):
    csl_stencil.yield
  })
  return
}

// -----

!c = memref<8xf32>
func.func @not_exchanged(%column: !c) {
  csl_stencil.apply(%column : !c, %column : !c) -> () <{swaps = [#csl_stencil.exchange<to [1, 0]>], num_chunks = 1}> ({
  ^bb0(%rows: memref<1x8xf32>, %offset: index, %acc: !c):
    // expected-error @below {{reads a neighbour that is not exchanged}}
    %0 = csl_stencil.access %rows[0, 1] : memref<1x8xf32>
    csl_stencil.yield
  }, {
  ^bb0(%own: !c, %acc: !c):
    csl_stencil.yield
  })
  return
}

// -----

func.func @outside(%rows: memref<1x8xf32>) {
  // expected-error @below {{must be inside an apply}}
  %0 = csl_stencil.access %rows[0, 1] : memref<1x8xf32>
  return
}

// -----

func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %w: f32) {
  // expected-error @below {{cannot stream over more than 15 hops}}
  csl_stencil.stream %a into %b swaps [#csl_stencil.exchange<to [0, -16]>] weights(%w) : memref<8xf32>, memref<8xf32>
  return
}

// -----

func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %w: f32) {
  // expected-error @below {{lists a neighbour twice}}
  csl_stencil.stream %a into %b swaps [#csl_stencil.exchange<to [0, 1]>, #csl_stencil.exchange<to [0, 1]>] weights(%w, %w) : memref<8xf32>, memref<8xf32>
  return
}

// -----

func.func @f(%a: memref<8xf32>, %w: f32) {
  // expected-error @below {{cannot sum into the field that it sends}}
  csl_stencil.stream %a into %a swaps [#csl_stencil.exchange<to [0, 1]>] weights(%w) : memref<8xf32>, memref<8xf32>
  return
}

// -----

func.func @f(%a: memref<8xf32>) {
  // expected-error @below {{must give rows that each hold its input}}
  %0 = "csl_stencil.prefetch"(%a) <{swaps = [#csl_stencil.exchange<to [1, 0]>]}> : (memref<8xf32>) -> memref<1x4xf32>
  return
}

// -----

func.func @f(%a: memref<8xf32>, %x: index) attributes {csl_stencil.fabric = array<i64: 3, 9>} {
  // expected-error @below {{has a receiver outside the rectangle}}
  %0 = csl_stencil.transfer "broadcast" [0, 0, 3] owner %x from %a : memref<8xf32> -> memref<8xf32>
  return
}

// -----

func.func @f(%v: f32) {
  // expected-error @below {{cannot combine 'f32'}}
  %0 = csl_stencil.all_reduce [#stencil.combiner<or>] %v : f32
  return
}

// -----

func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  // expected-error @below {{has a coeff for a PE that is not exchanged}}
  csl_stencil.apply(%a : memref<8xf32>, %b : memref<8xf32>) -> () <{swaps = [#csl_stencil.exchange<to [1, 0]>], num_chunks = 1,
      coeffs = [#csl_stencil.coeff<#stencil.index<[0, 1]>, 0.5 : f32>]}> ({
  ^bb0(%rows: memref<1x8xf32>, %offset: index, %acc: memref<8xf32>): csl_stencil.yield
  }, { ^bb0(%own: memref<8xf32>, %acc: memref<8xf32>): csl_stencil.yield })
  return
}

// -----

// expected-error @below {{needs a positive width and height in csl_stencil.fabric}}
func.func private @f() attributes {csl_stencil.fabric = array<i64: 3, 0>}

// -----

func.func @route(%a: memref<8xf32>) {
  // expected-error @below {{has an unknown route}}
  csl_stencil.transfer "sideways" [0] from %a : memref<8xf32>
  return
}

// -----

func.func @far_shift(%a: memref<8xf32>) {
  // expected-error @below {{needs the offset of an adjacent PE}}
  csl_stencil.transfer "shift" [2, 0] from %a : memref<8xf32>
  return
}

// -----

func.func @half_a_mirror(%a: memref<8xf32>) {
  // expected-error @below {{needs one source and one destination}}
  csl_stencil.transfer "mirror" [0, 5] from %a : memref<8xf32>
  return
}

// -----

func.func @uneven(%a: memref<8xf32>) {
  // expected-error @below {{needs a step that divides its pitch}}
  %0 = csl_stencil.transfer "spread" [0, 3] pitch [4, 1] from %a : memref<8xf32> -> memref<8xf32>
  return
}

// -----

func.func @oblong(%a: memref<8xf32>) attributes {csl_stencil.fabric = array<i64: 6, 4>} {
  // expected-error @below {{has a receiver outside the rectangle}}
  %0 = csl_stencil.transfer "transpose" [0, 5, 1, 1] from %a : memref<8xf32> -> memref<8xf32>
  return
}

// -----

func.func @odd_parts(%a: memref<8xf32>) {
  // expected-error @below {{needs a flat buffer with a part for each point}}
  %0 = csl_stencil.transfer "transpose" [0, 5, 3, 2] from %a : memref<8xf32> -> memref<8xf32>
  return
}

// -----

func.func @off_the_edge(%a: memref<8xf32>) attributes {csl_stencil.fabric = array<i64: 6, 4>} {
  // expected-error @below {{has a source outside the rectangle}}
  %0 = csl_stencil.transfer "slide" [0, 2, 0, 4] from %a : memref<8xf32> -> memref<8xf32>
  return
}
