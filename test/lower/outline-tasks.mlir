// RUN: stencil-opt %s --csl-outline-tasks | FileCheck %s

memref.global @data : memref<1xi32>
memref.global @plan : memref<1xi16>
memref.global @column : memref<8xf32>

// CHECK:      func.func @run()
// CHECK:      call @[[HEAD:test]]()
// CHECK:      func.func @[[CHUNK:receive_chunk]](%arg0: i16)
// CHECK:      memref.get_global @kept
// CHECK:      func.func @[[HEAD]]()
// CHECK:      scf.if
// CHECK:      constant @[[CHUNK]]
// CHECK-NEXT: constant @[[DONE:done_exchange]]
// CHECK:      csl.call "buffered.communicate"({{.*}}, (i16) -> (), () -> ()
// A loop that does not suspend stays a loop.
// CHECK:      func.func @[[DONE]]()
// CHECK:      scf.for
// CHECK:      constant @[[HEAD]]
// CHECK-NEXT: csl.call "buffered.resume_at"
// CHECK:      csl.finish
func.func @run() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %data = memref.get_global @data : memref<1xi32>
  %steps = memref.load %data[%c0] : memref<1xi32>
  %false = arith.constant false
  %n = arith.constant 1 : i16
  %plan = memref.get_global @plan : memref<1xi16>
  %column = memref.get_global @column : memref<8xf32>
  scf.for %t = %one to %steps step %one : i32 {
    csl.call "buffered.communicate"(%false, %n, %n, %n, %n, %column, %column, %plan, %column)
        : i1, i16, i16, i16, i16, memref<8xf32>, memref<8xf32>, memref<1xi16>, memref<8xf32> callback {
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
