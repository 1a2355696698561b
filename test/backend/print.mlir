// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: FileCheck %s < %t/sample/pe.csl
// RUN: FileCheck %s --check-prefix=LAYOUT < %t/sample/layout.csl
// RUN: FileCheck %s --check-prefix=JSON < %t/sample/kernel.json
// RUN: csl-sim check %t/sample/layout.csl --arch=wse2 --fabric-dims=11,5 --fabric-offsets=4,1 --memcpy --channels=1

// LAYOUT: const x_starts = [3]u16{ 0, 1, 3 };
// LAYOUT: @export_name("u", [*]f32, true);
// LAYOUT: @export_name("run", fn() void);
// JSON: "--arch=wse2",
// JSON: "--fabric-dims=11,5",
// JSON: "format": 1,
csl.layout "sample" {target = "wse2", sdk = "2.10", width = 4, height = 3, manifest = {},
                     x_classes = array<i64: 0, 1, 3>, y_classes = array<i64: 0, 1, 2>}
// CHECK: var u: [64]f32 align(16) = @zeros([64]f32);
memref.global @u : memref<64xf32>
// CHECK: [3]f32{ 1.0e-07, -2.5, math.POSITIVE_INF_f32 };
memref.global @table : memref<3xf32> = dense<[1.0e-7, -2.5, 0x7F800000]>
memref.global @n : memref<i32>
csl.export @u as "u"
csl.export @run as "run"

func.func @run() {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i32
  %big = arith.constant -2 : i32
  %u = memref.get_global @u : memref<64xf32>
  %at = memref.get_global @n : memref<i32>
  // CHECK: [[D:elements]] = @get_dsd(mem4d_dsd, .{ .base_address = &u, .offset = 2, .extent = .{ 2, 3 }, .stride = .{ 1, 6 } });
  %d = csl.dsd %u[%c2] extents [%c2, %c3] strides [8, 1] : memref<64xf32>
  // A file's name stays inside its comment.
  // CHECK-NEXT: // odd?name.c:7
  // CHECK-NEXT: @fadds([[D]], [[D]], [[D]]);
  csl.builtin fadds(%d, %d, %d) : !csl.dsd, !csl.dsd, !csl.dsd loc("src/odd\nname.c":7:1)
  %n = memref.load %at[] : memref<i32>
  // CHECK: var [[A:carried]]: i32 = @bitcast(i32, @bitcast(u32, [[N:element]]) + @as(u32, 4294967294))
  %wraps = arith.addi %n, %big : i32
  // CHECK: var [[B:carried_2]]: i32 = [[N]] + 1;
  // CHECK: const [[OLD:new_carried]]: i32 = [[A]];
  // CHECK-NEXT: [[A]] = [[B]];
  // CHECK-NEXT: [[B]] = [[OLD]];
  %exact = arith.addi %n, %one overflow<nsw> : i32
  %r:2 = scf.for %i = %c2 to %c3 step %c2 iter_args(%a = %wraps, %b = %exact) -> (i32, i32) {
    scf.yield %b, %a : i32, i32
  }
  memref.store %r#0, %at[] : memref<i32>
  // CHECK: host.unblock_cmd_stream();
  csl.finish
  return
}
