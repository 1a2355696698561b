// A long chain of branches keeps one store, so that no pass compares each with
// each.
// RUN: %compare %s --seeds 1
// RUN: stencil-translate %s -o %t --print-after=stencil-forward-stores -- 2>&1 | FileCheck %s
// CHECK-COUNT-2: memref.store
// CHECK-NOT: memref.store
#include <stdio.h>

#define FOUR(f, n) f(n) f(n + 1) f(n + 2) f(n + 3)
#define SIXTEEN(f) FOUR(f, 0) FOUR(f, 4) FOUR(f, 8) FOUR(f, 12)
#define ARM(n) if (a[i] < n) b[i + 1] = (n) * a[i]; else
#define STAGE(n) if (a[i] < n) continue; c[i] += n;
static float a[20], b[21], c[20];

int main(void) {
  for (int i = 0; i < 20; i++)
    a[i] = i * 7 % 20 - 1.5f, c[i] = i;
#pragma stencil
  for (int i = 0; i < 20; i++) {
    SIXTEEN(ARM) b[i + 1] = -1;
    SIXTEEN(STAGE)
  }
  for (int i = 0; i < 20; i++)
    printf("%g %g\n", b[i + 1], c[i]);
}
