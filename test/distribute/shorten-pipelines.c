// DEFINE: %{pass} = stencil-translate %s --emit=stencil --distribute=0,1 --tile=2x2 -- 2>/dev/null | stencil-opt --split-input-file
// RUN: %{pass} --stencil-shorten-pipelines | FileCheck %s
// RUN: %{pass} --stencil-shorten-pipelines=strict | FileCheck %s --check-prefix=STRICT

#include <math.h>

enum { N = 16 };
float u[N][N], d[N][N], tall[N][N][1150];

// CHECK-LABEL: @ahead
// CHECK: stencil.sweep
// CHECK-NOT: stencil.order
// CHECK-DAG: math.exp
// CHECK-DAG: arith.divf
// CHECK: stencil.order
// CHECK-NOT: {{math.exp|arith.divf}}
// STRICT-LABEL: @ahead
// STRICT: math.exp
// STRICT: stencil.order
// STRICT-COUNT-2: arith.addf
// STRICT: arith.divf
void ahead(void) {
#pragma stencil name(ahead)
  for (int i = 1; i < N - 1; ++i)
    for (int j = 0; j < N; ++j)
      u[i][j] = (u[i - 1][j] + u[i + 1][j] + expf(u[i][j])) / d[i][j];
}

// CHECK-LABEL: @behind
// CHECK-NOT: reduce(
// CHECK: stencil.order
// CHECK: stencil.sweep {{.*}} reduce(
// CHECK: arith.divf
float behind(void) {
  float change = 0;
#pragma stencil name(behind)
  for (int i = 1; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      float old = u[i][j];
      u[i][j] = old + u[i - 1][j];
      change += old / u[i][j];
    }
  return change;
}

// The root is of a new value.
// CHECK-LABEL: @stays
// CHECK: stencil.sweep {{.*}}stencil.order
// CHECK: math.sqrt
// CHECK-NOT: stencil.sweep
void stays(void) {
#pragma stencil name(stays)
  for (int i = 1; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      u[i][j] += u[i - 1][j];
      u[i][j] = sqrtf(u[i][j]);
    }
}

// CHECK-LABEL: @no_room
// CHECK-NOT: memref.alloc
// CHECK: stencil.order
// CHECK: math.exp
void no_room(void) {
#pragma stencil name(no_room)
  for (int i = 1; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < 1150; ++k)
        tall[i][j][k] = tall[i - 1][j][k] + expf(tall[i][j][k]);
}
