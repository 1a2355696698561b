// RUN: stencil-opt %s --split-input-file --csl-allocate-memory --csl-check-memory --verify-diagnostics

// expected-error-re @below {{a tile needs 8{{[0-9]+}} bytes, but a PE has 49152}}
// expected-note @below {{tall_data 80016}}
// expected-note @below {{use a smaller --tile}}
func.func @too_tall(%a: memref<20000xf32> {stencil.name = "tall"}, %v: f32)
    attributes {csl_stencil.fabric = array<i64: 2, 1>} {
  csl.builtin fmovs(%a, %v) : memref<20000xf32>, f32
  return
}
