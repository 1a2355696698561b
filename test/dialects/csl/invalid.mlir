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

// -----

func.func @f() {
  // expected-error @below {{calls 'comms.absent', which is not declared}}
  csl.call "comms.absent"()
  return
}

// -----

func.func @f(%d: !csl.dsd) {
  // expected-error @below {{needs 5 arguments}}
  csl.call "channel.shift"(%d, %d) : !csl.dsd, !csl.dsd
  return
}

// -----

func.func @f(%d: !csl.dsd, %n: index) {
  %c = arith.constant 1 : index
  // expected-error @below {{cannot pass this as 'count: u16'}}
  csl.call "channel.shift"(%c, %c, %n, %d, %d) : index, index, index, !csl.dsd, !csl.dsd
  return
}

// -----

func.func @f(%d: !csl.dsd, %w: f32) {
  %c = arith.constant 1 : index
  // expected-error @below {{cannot pass this as 'into: anytype'}}
  csl.call "channel.shift"(%c, %c, %c, %d, %w) : index, index, index, !csl.dsd, f32
  return
}

// -----

func.func @f(%d: !csl.dsd, %w: f32, %b: i1) {
  %c = arith.constant 1 : index
  // expected-error @below {{needs a constant for 'has_centre'}}
  csl.call "cross.stream"(%b, %c, %d, %d, %w, %w, %w, %w, %w) : i1, index, !csl.dsd, !csl.dsd, f32, f32, f32, f32, f32
  return
}

// -----

func.func @f() {
  // expected-error @below {{must give nothing}}
  %0 = csl.call "buffered.resume_at"() -> f32
  return
}

// -----

func.func @f() {
  // expected-error @below {{has a callback that its routine does not take}}
  csl.call "buffered.resume_at"() callback { ^bb0(%offset: i16): }
  return
}

// -----

func.func @f(%v: memref<8xf16>) {
  // expected-error @below {{needs elements of f32 for @fmovs}}
  csl.builtin fmovs(%v, %v) : memref<8xf16>, memref<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot have the name 'task' in CSL}}
  %0 = csl.coordinate 0 {csl.names = ["task"]}
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs 1 strings in csl.names}}
  %0 = csl.coordinate 0 {csl.names = []}
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs one line of ASCII in csl.source}}
  csl.finish {csl.source = "a\nb"}
  return
}

// -----

// expected-error @below {{names an unknown chip or SDK}}
csl.layout "heat" {target = "wse4", sdk = "2.10", width = 4, height = 1, manifest = {},
                   x_classes = array<i64: 0>, y_classes = array<i64: 0>}
