// RUN: split-file %s %t
// RUN: stencil-opt %t/arms.mlir --stencil-distribute=forced=true --canonicalize | FileCheck %s --check-prefix=STREAM
// RUN: stencil-opt %t/arms.mlir --stencil-distribute="chunks=4 forced=true" --canonicalize | FileCheck %s --check-prefix=BUFFER
// RUN: stencil-opt %t/arms.mlir --stencil-distribute=sums=false --canonicalize | FileCheck %s --check-prefix=COLUMNS
// RUN: stencil-opt %t/arms.mlir --stencil-distribute=columns=false --canonicalize | FileCheck %s --check-prefix=HALO
// RUN: stencil-opt %t/tiles.mlir --stencil-distribute --canonicalize | FileCheck %s --check-prefix=TILES
// RUN: stencil-opt %t/scattered.mlir --stencil-distribute --verify-diagnostics

// STREAM: csl_stencil.fabric = array<i64: 8, 6>
// STREAM: csl_stencil.stream {{.*}} swaps [#csl_stencil.exchange<to [-2, 0]>, #csl_stencil.exchange<to [0, 1]>] weights(%arg2, %{{.*}})
// STREAM-NOT: csl_stencil.{{halo|prefetch}}

// The PE one hop away relays, so it is exchanged although it is not read.
// BUFFER: csl_stencil.apply{{.*}}num_chunks = 4 {{.*}}swaps = [#csl_stencil.exchange<to [-1, 0]>, #csl_stencil.exchange<to [-2, 0]>, #csl_stencil.exchange<to [0, 1]>]
// BUFFER-NEXT: ^bb0(%{{.*}}: memref<3x3xf32>
// BUFFER: csl_stencil.access %{{.*}}[-2, 0]
// BUFFER: csl_stencil.access %{{.*}}[0, 1]
// BUFFER: csl_stencil.yield
// BUFFER: memref.store
// BUFFER: csl_stencil.yield

// COLUMNS: memref<1x1x10xf32
// COLUMNS: "csl_stencil.prefetch"{{.*}} -> memref<3x10xf32>

// HALO: memref<3x2x10xf32
// HALO: csl_stencil.transfer "halo" [2, 0, 0, 1] from %{{.*}} :

// TILES: memref<5x4xf32, #csl_stencil.tile<{{.*}} size[4, 3] before[1, 0]>>
// TILES: csl_stencil.transfer "halo" [1, 0, 0, 1] corners from %{{.*}}
// TILES: csl_stencil.transfer "broadcast" [0, 0, 2] owner %c2 from %{{.*}}
// TILES: csl_stencil.clip 1 along 0 tile 4
// TILES: %[[PART:.*]] = scf.for
// TILES: %[[NUMBER:.*]] = arith.select %{{.*}}, %{{.*}}, %[[PART]]
// TILES: csl_stencil.all_reduce [#stencil.combiner<maxnumf>] %[[NUMBER]]
// TILES: %[[ALL:.*]] = scf.if
// TILES: arith.maxnumf %arg1, %[[ALL]]

//--- arms.mlir
!grid = memref<8x6x10xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>
func.func @arms(%a: !grid, %b: !grid, %w: f32) attributes {stencil.tile = array<i64: 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c10 = arith.constant 10 : index
  stencil.sweep (%x = 2 to 8, %y = 0 to 5) {
    %west = arith.subi %x, %c2 : index
    %south = arith.addi %y, %c1 : index
    scf.for %k = %c0 to %c10 step %c1 {
      %0 = memref.load %a[%west, %y, %k] : !grid
      %1 = memref.load %a[%x, %south, %k] : !grid
      %2 = arith.mulf %0, %w : f32
      %3 = arith.addf %2, %1 : f32
      memref.store %3, %b[%x, %y, %k] : !grid
    } {stencil.parallel}
  }
  return
}

//--- tiles.mlir
!grid = memref<10x9xf32, #stencil.grid<axes [0, 1] origin [0, 0]>>
func.func @tiles(%a: !grid, %start: f32) -> f32 attributes {stencil.tile = array<i64: 4, 3>} {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %most = stencil.sweep (%x = 1 to 10, %y = 0 to 8) reduce(maxnumf %m = %start : f32) {
    %west = arith.subi %x, %c1 : index
    %south = arith.addi %y, %c1 : index
    %0 = memref.load %a[%west, %south] : !grid
    %1 = memref.load %a[%c9, %y] : !grid
    %2 = arith.addf %0, %1 : f32
    %3 = arith.maxnumf %m, %2 : f32
    stencil.yield %3 : f32
  }
  return %most : f32
}

//--- scattered.mlir
!grid = memref<9xf32, #stencil.grid<axes [0, -1] origin [0, 0]>>
func.func @scattered(%a: !grid, %b: !grid) attributes {stencil.tile = array<i64: 1, 1>} {
  stencil.sweep (%x = 0 to 4, %y = *) {
    %twice = arith.addi %x, %x : index
    // expected-error @below {{is neither owned, near nor uniform along x}}
    %0 = memref.load %a[%twice] : !grid
    memref.store %0, %b[%x] : !grid
  }
  return
}
