// What lies beyond a pair's range does not pass in silence; see docs/numbers.md.
// RUN: rm -rf %t && not stencil-translate %s -o %t 2>&1 | FileCheck %s --check-prefix=NEITHER
// RUN: not stencil-translate %s -o %t --emulate-double --demote-double 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not stencil-translate %s -o %t --emulate-double -- -DFACTOR=1e-40 2>&1 | FileCheck %s --check-prefix=CONSTANT
// RUN: stencil-translate %s -o %t --emulate-double --fabric=2x2
// RUN: clang %t/range.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime) -lm
// NEITHER:      is an array of double
// NEITHER:      note: {{.*}} --demote-double {{.*}} 7 digits
// NEITHER:      note: {{.*}} --emulate-double {{.*}} 13 digits, for twice the memory
// BOTH: give either '--demote-double' or '--emulate-double', not both

// The arguments are a kernel, most elements, one element, and a scalar.
// RUN: not %t/run scale 1 1e39 1 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: a[2][1] is 1e+39, which is beyond the range
// RUN: not %t/run scale 1e-40 1e-35 1 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: a[2][1] is 1e-35, which is too small
// RUN: %t/run scale 1e-300 0.1 3 2>&1 | FileCheck %s --check-prefix=TAIL --implicit-check-not=warning
// TAIL: 0 0.3
// RUN: not %t/run scale 1 1 1e-35 2>&1 | FileCheck %s --check-prefix=FACTOR
// RUN: not %t/run scale 1 1e30 1e30 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// OVERFLOW: b[2][1] has become a NaN, or has left the range
// RUN: %t/run scale 1 nan 2 | FileCheck %s --check-prefix=MASK
// MASK: 2 {{-?}}nan
// RUN: %t/run scale 1e-20 2e-20 1e-15 2>&1 | FileCheck %s --check-prefix=FADED
// FADED: warning: b[2][1] is {{[12]}}.{{.*}}e-35, and no new element is larger
// RUN: not %t/run compare 1 1e30 0 2>&1 | FileCheck %s --check-prefix=COMPARE
// RUN: %t/run compare 1 3 0 | FileCheck %s --check-prefix=FINE
// FINE: 0 1
// RUN: not %t/run sum 1 1e30 1 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not %t/run sum 1 1 1e-60 2>&1 | FileCheck %s --check-prefix=LOG
// RUN: %t/run least inf 0.1 0 | FileCheck %s --check-prefix=LEAST
// LEAST: inf 0.1

// STENCIL_CHECK passes the pairs' rounding, and finds a difference that float's
// tolerance would pass: the edit drops the low word of the factor.
// RUN: env STENCIL_CHECK=1 %t/run scale 0.1 0.7 0.3 && env STENCIL_CHECK=1 %t/run sum 0.1 0.7 3
// RUN: mkdir %t/edited && cp -r %t/scale %t/edited && sed -i 's/binary64.to_f32(binary64.add(.*/0.0;/' %t/edited/scale/pe.csl
// RUN: not env STENCIL_CHECK=1 STENCIL_KERNEL_DIR=%t/edited %t/run scale 0.1 0.7 0.3 2>&1 | FileCheck %s --check-prefix=DIFFER
// RUN: env STENCIL_CHECK=1 STENCIL_TOLERANCE=1e-4 STENCIL_KERNEL_DIR=%t/edited %t/run scale 0.1 0.7 0.3
// DIFFER: STENCIL_CHECK: b[0][0] is 0.0{{[0-9]+}} on the device

// RUN: cd %t && csl-sim exec -- cs_python %S/Inputs/pairs.py
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FACTOR
#define FACTOR 1
#endif
enum { N = 4 };
#define GRID for (int i = 0; i < N; i++) for (int j = 0; j < N; j++)
static double a[N][N], b[N][N];

static void scale(double w) {
#pragma stencil name(scale)
  // FACTOR: range.c:[[@LINE+2]]:{{.*}} a double here is beyond the range of float
  // CONSTANT: range.c:[[@LINE+1]]:{{.*}} error: a double constant is beyond the range of --emulate-double
  GRID b[i][j] = a[i][j] * w * FACTOR;
}

static void compare(void) {
#pragma stencil name(compare)
  // COMPARE: range.c:[[@LINE+1]]:{{.*}} a double here is a NaN, or has left the range
  GRID b[i][j] = a[i][j] * a[i][j] > 2 ? 1 : 0;
}

static void sum(double w) {
  double total = 0;
#pragma stencil name(sum)
  {
    // SUM: range.c:[[@LINE+1]]:{{.*}} a double here is a NaN, or has left the range
    GRID total += a[i][j] * a[i][j];
    // LOG: range.c:[[@LINE+1]]:{{.*}} this function's argument or result is beyond the range
    double size = log(total * w);
    GRID b[i][j] = size;
  }
}

static void least(void) {
  double found = DBL_MAX;
#pragma stencil name(least)
  GRID {
    b[i][j] = a[i][j];
    found = fmin(found, a[i][j]);
  }
  b[2][1] = found;
}

int main(int argc, char **argv) {
  GRID a[i][j] = atof(argv[2]);
  a[2][1] = atof(argv[3]);
  if (!strcmp(argv[1], "scale"))
    scale(atof(argv[4]));
  if (!strcmp(argv[1], "compare"))
    compare();
  if (!strcmp(argv[1], "sum"))
    sum(atof(argv[4]));
  if (!strcmp(argv[1], "least"))
    least();
  printf("%.13g %.13g\n", b[0][0], b[2][1]);
}
