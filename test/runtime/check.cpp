// STENCIL_CHECK sees a kernel that was translated from slightly different code.
// RUN: rm -rf %t && mkdir %t && cd %t && stencil-translate %s -o out
// RUN: clang++ out/check.host.cpp $(pkg-config --cflags --libs stencil-runtime)
// RUN: export STENCIL_CHECK=1 && ./a.out
// RUN: (set +x; for change in WEIGHT=0.501f STRIDE=3 EXTRA=2 SWAPS=4; do \
// RUN:   stencil-translate %s -o $change -- -D$change && \
// RUN:   not env STENCIL_KERNEL_DIR=$change ./a.out || exit; done) 2>&1 | FileCheck %s
// RUN: STENCIL_KERNEL_DIR=WEIGHT=0.501f STENCIL_TOLERANCE=1e-2 ./a.out
// CHECK:      STENCIL_CHECK: {{.*}}[0][0] is 0.50{{[0-9]*}} on the device, but 0.5 after the original code (16 of 16 elements differ)
// CHECK-NEXT: STENCIL_CHECK: 'visits' is 3 on the device, but 2 after
// CHECK-NEXT: STENCIL_CHECK: the returned value is 10{{(.0.*)?}} on the device, but 9 after
// CHECK-NEXT: STENCIL_CHECK: '{{p|q}}' points to one place on the device, but to another
#include <utility>

#ifndef WEIGHT
#define WEIGHT 0.5f
#endif
#ifndef STRIDE
#define STRIDE 2
#endif
#ifndef EXTRA
#define EXTRA 1
#endif
#ifndef SWAPS
#define SWAPS 3
#endif

float a[4][4], b[4][4];
int visits;

[[stencil::kernel]] float fill() {
  float total = EXTRA;
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      a[i][j] = WEIGHT;
      total += a[i][j];
    }
  visits += STRIDE;
  return total;
}

void rotate(float (*&p)[4], float (*&q)[4]) {
#pragma stencil
  for (int t = 0; t < SWAPS; t++) {
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 4; j++)
        q[i][j] = p[i][j];
    std::swap(p, q);
  }
}

int main() {
  fill();
  auto *p = a, *q = b;
  rotate(p, q);
}
