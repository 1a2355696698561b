// RUN: stencil-opt %s --stencil-mark-lists | FileCheck %s --implicit-check-not=stencil.list
func.func @f(%u: memref<64xf32>, %at: memref<4xindex>, %kind: memref<64xindex>, %table: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %c64 step %c1 {
    memref.store %zero, %u[%i] : memref<64xf32>
  }
  // A look-up at each point of the grid is no list.
  scf.for %i = %c0 to %c64 step %c1 {
    %k = memref.load %kind[%i] : memref<64xindex>
    %v = memref.load %table[%k] : memref<8xf32>
    memref.store %v, %u[%i] : memref<64xf32>
  }
  // CHECK: arith.addi
  // CHECK: } {stencil.list}
  scf.for %p = %c0 to %c4 step %c1 {
    %base = memref.load %at[%p] : memref<4xindex>
    scf.for %d = %c0 to %c2 step %c1 {
      %i = arith.addi %base, %d : index
      memref.store %zero, %u[%i] : memref<64xf32>
    }
  }
  return
}
