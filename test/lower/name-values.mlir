// RUN: stencil-opt %s --csl-name-values | FileCheck %s
// RUN: stencil-opt %s --csl-name-values --csl-name-values | FileCheck %s

// CHECK: memref.global @task_ :
// CHECK: memref.global @u_x :
memref.global @task : memref<8xf32>
memref.global @"u.x" : memref<f32>

func.func @run() {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  // CHECK: memref.get_global @task_
  %data = memref.get_global @task : memref<8xf32>
  // One DSD that stands for two things is made for each, where it is used.
  // CHECK-NOT:  csl.dsd
  // CHECK:      memref.load {{.*}}csl.names = ["u_x_2"]
  // CHECK-NEXT: csl.dsd {{.*}}csl.names = ["flux"]
  // CHECK-NEXT: csl.builtin
  // CHECK-NEXT: csl.dsd {{.*}}csl.names = ["rho"]
  %d = csl.dsd %data[%c0] extents [%c8] strides [1] : memref<8xf32>
  %x = memref.load %data[%c0] : memref<8xf32> loc("u.x")
  csl.builtin fmovs(%d, %x) {csl.operand_names = ["flux", ""]} : !csl.dsd, f32
  csl.builtin fmovs(%d, %x) {csl.operand_names = ["ρ", ""]} : !csl.dsd, f32
  // A name is free again after its block, but not inside it.
  // CHECK: } {csl.names = ["i_2"]}
  // CHECK: } {csl.names = ["i"]}
  // CHECK: } {csl.names = ["i"]}
  scf.for %i = %c0 to %c8 step %c8 {
    scf.for %j = %c0 to %c8 step %c8 {
    } loc("for i")
  } loc("for i")
  scf.for %i = %c0 to %c8 step %c8 {
  } loc("for i")
  return
}
