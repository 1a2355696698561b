// Functions and classes that only have the names of the library's are inlined.
// RUN: stencil-translate %s --emit=imported -- -isystem %S/Inputs/vendor \
// RUN:   | FileCheck %s
// RUN: not stencil-translate %s --emit=imported -- -isystem %S/Inputs/vendor \
// RUN:   -DOPAQUE 2>&1 | FileCheck %s --check-prefix=OPAQUE
#include <array>
#include <vendor.h>

// CHECK-LABEL: func @adds
// CHECK: %[[SUM:.*]] = arith.constant 7 : i32
// CHECK: return %[[SUM]]
[[stencil::kernel]] int adds() { return max(3, 4); }

// CHECK-LABEL: func @setsOne
// CHECK-NOT: scf.for
// CHECK: return
[[stencil::kernel]] void setsOne(float *p) { fill(p, 40, 1); }

struct Bit {};
template <> struct std::array<Bit, 2> {
  int size() const { return 64; }
};
// CHECK-LABEL: func @measures
// CHECK: %[[SIZE:.*]] = arith.constant 64 : i32
// CHECK: return %[[SIZE]]
[[stencil::kernel]] int measures(std::array<Bit, 2> &bits) {
  return bits.size();
}

#ifdef OPAQUE
// OPAQUE: error: the library function 'expect' is not available
[[stencil::kernel]] int waits() { return expect(1, 2); }
#endif
