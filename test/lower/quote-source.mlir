// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: printf 'first\r\n\tsecond \\\rthird \377\n' > lines.c
// RUN: stencil-opt %s --csl-quote-source | FileCheck %s

func.func @run(%d: !csl.dsd) {
  // CHECK: csl.source = "lines.c:2: second"
  csl.builtin fnegs(%d, %d) : !csl.dsd, !csl.dsd loc("lines.c":2:1)
  // CHECK: csl.source = "lines.c:3: third ?"
  csl.builtin fnegs(%d, %d) : !csl.dsd, !csl.dsd loc("lines.c":3:1)
  // CHECK-NEXT: fnegs(%arg0, %arg0) :
  csl.builtin fnegs(%d, %d) : !csl.dsd, !csl.dsd loc("lines.c":2:1)
  // CHECK-NEXT: csl.source = "lines.c:9"
  csl.builtin fnegs(%d, %d) : !csl.dsd, !csl.dsd loc("lines.c":9:1)
  // CHECK-NEXT: csl.source = "absent.c:1"
  csl.builtin fnegs(%d, %d) : !csl.dsd, !csl.dsd loc("absent.c":1:1)
  return
}
