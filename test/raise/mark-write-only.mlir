// RUN: stencil-opt %s --stencil-mark-write-only | FileCheck %s

// CHECK: @f(%arg0: memref<4xf32> {stencil.write_only}, %arg1: memref<4xf32>, %arg2: memref<4xf32>, %arg3: index)
func.func @f(%stored: memref<4xf32>, %both: memref<4xf32> {stencil.write_only},
             %returned: memref<4xf32>, %i: index) -> memref<4xf32> {
  %value = memref.load %both[%i] : memref<4xf32>
  memref.store %value, %stored[%i] : memref<4xf32>
  memref.store %value, %both[%i] : memref<4xf32>
  memref.store %value, %returned[%i] : memref<4xf32>
  return %returned : memref<4xf32>
}
