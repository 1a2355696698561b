// Counted loops become scf.for, however they are written; no other loop does.
// RUN: stencil-translate %s --emit=imported -- -std=c11 | stencil-opt --split-input-file --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=scf.for --implicit-check-not=scf.while
#include <stddef.h>

float a[100];
int last;

// CHECK-LABEL: @inclusive
// CHECK: scf.for %{{.*}} = %c2 to %c11 step %c1
[[stencil::kernel]] void inclusive(void) {
  for (unsigned i = 2; 10 >= i; i = i + 1)
    a[i] = 0;
}

// CHECK-LABEL: @strided
// CHECK: %[[FINAL:.*]] = arith.constant 13 : i32
// CHECK: scf.for %{{.*}} = %c1 to %c11 step %c3
// CHECK: memref.store %[[FINAL]]
[[stencil::kernel]] void strided(void) {
  for (last = 1; last < 11; last += 3)
    a[last] = 0;
}

// CHECK-LABEL: @downward
// CHECK: scf.for %[[K:.*]] = %c0 to %c10 step %c2
// CHECK-NEXT: arith.subi %c9, %[[K]]
[[stencil::kernel]] void downward(void) {
  for (int i = 9; i >= 0; i -= 2)
    a[i] = 0;
}

// CHECK-LABEL: @steps_in_test
// CHECK: scf.for
[[stencil::kernel]] void steps_in_test(void) {
  for (size_t i = 10; i-- > 0;)
    a[i] = 0;
}

// CHECK-LABEL: @while_loop
// CHECK: scf.for %{{.*}} = %c3 to %c7
[[stencil::kernel]] void while_loop(void) {
  int i = 3;
  while (i != 7)
    a[i++] = 0;
}

// The body runs once though the test fails at once.
// CHECK-LABEL: @do_loop
// CHECK: arith.maxsi %{{.*}}, %c1
// CHECK: scf.for
[[stencil::kernel]] void do_loop(int n) {
  int i = 0;
  do {
    a[i] = 0;
    i++;
  } while (i < n);
}

// CHECK-LABEL: @two_bounds
// CHECK: %[[END:.*]] = arith.minsi
// CHECK: scf.for %{{.*}} to %[[END]]
[[stencil::kernel]] void two_bounds(int start, int n) {
  for (int i = start; i < start + 8 && i < n; i++)
    a[i] = 0;
}

// CHECK-LABEL: @walking
// CHECK: scf.for
[[stencil::kernel]] void walking(void) {
  for (float *p = a; p != a + 100; ++p)
    *p = 0;
}

// CHECK-LABEL: @changes_bound
// CHECK: scf.while
[[stencil::kernel]] void changes_bound(int n) {
  for (int i = 0; i < n; i++)
    a[--n] = 0;
}

static void skip(int *counter) { *counter += 2; }
// CHECK-LABEL: @changes_counter
// CHECK: scf.while
[[stencil::kernel]] void changes_counter(void) {
  for (int i = 0; i < 100; i++) {
    a[i] = 0;
    skip(&i);
  }
}

// CHECK-LABEL: @changes_bound_in_memory
// CHECK: scf.while
[[stencil::kernel]] void changes_bound_in_memory(int *limits) {
  for (int i = 0; i < limits[0]; i++)
    limits[i] = 0;
}

// CHECK-LABEL: @skips_step
// CHECK: scf.while
[[stencil::kernel]] void skips_step(void) {
  int i = 0;
  while (i < 100) {
    if (--a[i] > 0)
      continue;
    i++;
  }
}

// CHECK-LABEL: @wraps
// CHECK: scf.while
[[stencil::kernel]] void wraps(void) {
  for (unsigned i = 99; i < 100; i--)
    a[i] = 0;
}

// A time loop stops at a break; a search inside it idles to its end.
// CHECK-LABEL: @breaks
// CHECK: scf.while
// CHECK: scf.for
[[stencil::kernel]] void breaks(int n) {
  for (int t = 0; t < n; t++) {
    for (int k = 0; k < 100; k++)
      if (a[k]++ > 0)
        break;
    if (a[0] > 9)
      break;
  }
}

// CHECK-LABEL: @once
[[stencil::kernel]] void once(void) {
  do
    a[0] = 0;
  while (0);
}
