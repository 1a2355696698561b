// RUN: stencil-opt %s --csl-outline-tasks | FileCheck %s

memref.global @data : memref<1xi32>

// CHECK:      func.func @run()
// CHECK:      call @[[HEAD:step_[0-9]+]]()
// CHECK:      func.func @[[CHUNK:receive_chunk_[0-9]+]](%arg0: i16)
// CHECK:      memref.get_global @state
// CHECK:      func.func @[[HEAD]]()
// CHECK:      scf.if
// CHECK:      constant @[[CHUNK]]
// CHECK-NEXT: constant @[[DONE:done_exchange_[0-9]+]]
// CHECK-NEXT: csl.call "communicate"(%{{.*}}, %{{.*}}) :
// A loop that does not suspend stays a loop.
// CHECK:      func.func @[[DONE]]()
// CHECK:      scf.for
// CHECK:      constant @[[HEAD]]
// CHECK-NEXT: csl.call "resume_at"
// CHECK:      csl.finish
func.func @run() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %data = memref.get_global @data : memref<1xi32>
  %steps = memref.load %data[%c0] : memref<1xi32>
  scf.for %t = %one to %steps step %one : i32 {
    csl.call "communicate"() suspends callback {
    ^bb0(%offset: i16):
      memref.store %t, %data[%c0] : memref<1xi32>
    }
    scf.for %k = %one to %t step %one : i32 {
      memref.store %k, %data[%c0] : memref<1xi32>
    }
  }
  csl.finish
  return
}
