// RUN: stencil-opt %s --sweeps-to-applies --verify-diagnostics | FileCheck %s

// CHECK-NOT: stencil.field
!grid = memref<8x6xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>

func.func @reduction(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  // expected-remark @+1 {{a sum over the grid}}
  %sum = stencil.sweep (%x = 1 to 7, %y = 0 to 6) reduce(add %s = %c : f32) {
    stencil.yield %s : f32
  }
  return
}

func.func @idle(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  // expected-remark @+1 {{a sweep that stores nothing}}
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
  }
  return
}

func.func @masked(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    // expected-remark @+1 {{a store under a condition}}
    scf.if %if {
      memref.store %c, %b[%x, %y] : !grid
    }
  }
  return
}

func.func @serial(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    // expected-remark @+1 {{a loop that is not a parallel one}}
    scf.for %k = %n to %n step %n {
      memref.store %c, %b[%x, %y] : !grid
    }
  }
  return
}

func.func @epilogue(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    scf.for %k = %zero to %one step %one {
      memref.store %c, %b[%x, %y] : !grid
    } {stencil.parallel}
    // expected-remark @+1 {{work that follows a loop}}
    memref.store %c, %b[%x, %y] : !grid
  }
  return
}

func.func @twice(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    memref.store %c, %b[%x, %y] : !grid
    // expected-remark @+1 {{a store that is not one to each point}}
    memref.store %c, %b[%x, %y] : !grid
  }
  return
}

func.func @reread(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    memref.store %c, %b[%x, %y] : !grid
    // expected-remark @+1 {{a load of what the point has stored}}
    %v = memref.load %b[%x, %y] : !grid
  }
  return
}

func.func @line(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    // expected-remark @+1 {{a load that is not at a constant offset}}
    %v = memref.load %a[%n, %y] : !grid
    memref.store %c, %b[%x, %y] : !grid
  }
  return
}

func.func @guarded(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  %two = arith.constant 2 : index
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    %far = arith.addi %x, %two : index
    // expected-remark @+1 {{a load that a condition keeps in bounds}}
    %v = memref.load %a[%far, %y] : !grid
    memref.store %c, %b[%x, %y] : !grid
  }
  return
}

func.func @private(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  stencil.sweep (%x = 1 to 7, %y = 0 to 6) {
    // expected-remark @+1 {{an array chosen or made at each point}}
    %own = memref.alloca() : memref<4xf32>
    memref.store %c, %b[%x, %y] : !grid
  }
  return
}

func.func @probe(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  // expected-remark @+1 {{an access to a single point}}
  %v = memref.load %a[%n, %n] : !grid
  return
}

func.func @checked(%a: !grid, %b: !grid, %c: f32, %n: index, %if: i1) {
  // expected-remark @+1 {{a check at run time}}
  stencil.require %if, "out of range"
  return
}

// expected-remark @+1 {{an array of more than three axes}}
func.func @deep(%a: memref<2x2x2x2xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>) {
  return
}

// expected-remark @+1 {{an array that is not compact in memory}}
func.func @padded(%a: !grid {stencil.host = {offset = 0, strides = array<i64: 7, 1>, first = 0, end = 55}}) {
  return
}

// expected-remark @+1 {{an array that wraps round}}
func.func @periodic(%a: !grid {stencil.ghosts = array<i64: 1, 1, 0, 0>}) {
  return
}
