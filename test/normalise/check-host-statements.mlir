// RUN: stencil-opt %s --split-input-file --stencil-check-host-statements --verify-diagnostics

func.func @in_nest(%b: memref<8x8xf32> {stencil.name = "b"}, %v: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %8 = arith.constant 8 : index
  scf.for %i = %0 to %8 step %1 {
    // expected-note @below {{give it a loop of its own}}
    scf.for %j = %0 to %8 step %1 {
      memref.store %v, %b[%i, %j] : memref<8x8xf32>
      // expected-error @below {{it stands in a loop that computes 'b'}}
      stencil.host 0 logged () {reply_types = [], value_types = []}
    }
  }
  return
}

// -----

// The remedy, and a short list.
func.func @apart(%b: memref<8x8xf32>, %totals: memref<8xf32>, %v: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %8 = arith.constant 8 : index
  scf.for %i = %0 to %8 step %1 {
    scf.for %j = %0 to %8 step %1 {
      %x = memref.load %b[%i, %j] : memref<8x8xf32>
      stencil.host 0 logged (%x : f32) {reply_types = [], value_types = ["f32"]}
    }
  }
  scf.for %i = %0 to %8 step %1 {
    memref.store %v, %totals[%i] : memref<8xf32>
    stencil.host 1 logged () {reply_types = [], value_types = []}
  }
  return
}

// -----

func.func @local() {
  %face = memref.alloca() {stencil.name = "face"} : memref<8xf32>
  // expected-error @below {{cannot reach 'face'}}
  // expected-note @below {{declare the array before the region}}
  stencil.host 0 () reads(%face : memref<8xf32>) {reply_types = [], value_types = []}
  return
}
