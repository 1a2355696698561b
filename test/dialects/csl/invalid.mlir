// RUN: stencil-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{needs classes that rise from 0}}
csl.layout "heat" {target = "wse3", sdk = "2.10", width = 4, height = 1, manifest = {},
                   x_classes = array<i64: 1>, y_classes = array<i64: 0>}

// -----

// expected-error @below {{must name a global array or a function}}
csl.export @absent as "absent"

// -----

func.func @run_time_extent(%data: memref<512xf32>, %n: index) {
  // expected-error @below {{needs extents that are known at compile time}}
  %0 = csl.dsd %data[%n] extents [%n] strides [128] : memref<512xf32>
  return
}

// -----

func.func @vector_factor(%d: !csl.dsd) {
  // expected-error @below {{has operands that CSL does not allow for @fmacs}}
  csl.builtin fmacs(%d, %d, %d, %d) : !csl.dsd, !csl.dsd, !csl.dsd, !csl.dsd
  return
}
