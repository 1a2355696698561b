// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 | FileCheck %s
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 -O0 \
// RUN:   | FileCheck %s --check-prefix=GENERAL
// RUN: stencil-translate %s -o %t --remarks --distribute=0,1 --tile=1x1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
#include <cmath>

float a[4][4][100], b[4][4][100], c[4][4][100];

// CHECK-LABEL: Kernel rounded
// CHECK: Left scalar
[[stencil::kernel]] void rounded() {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int k = 0; k < 100; ++k) {
        // GENERAL: scalar.cpp:[[@LINE+1]]: -O0 keeps every loop scalar
        b[i][j][k] = a[i][j][k] + 2 * b[i][j][k];
        // REMARK: scalar.cpp:[[@LINE+2]]:{{.*}} remark: left scalar: 'floor' has no
        // CHECK-NEXT: scalar.cpp:[[@LINE+1]]: 'floor' has no DSD operation
        c[i][j][k] = std::floor(a[i][j][k]);
        // CHECK-NEXT: c[i][j][k] = std::floor(a[i][j][k]);
        // CHECK-EMPTY:
      }
}

// CHECK-LABEL: Kernel running_sum
[[stencil::kernel]] void running_sum() {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int k = 1; k < 100; ++k)
        // CHECK: scalar.cpp:[[@LINE+1]]: each iteration depends on an earlier one
        a[i][j][k] += a[i][j][k - 1];
}

// CHECK-LABEL: Kernel face
[[stencil::kernel]] void face() {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      // CHECK: scalar.cpp:[[@LINE+1]]: a PE holds only one of its points
      a[i][j][0] = a[i][j][1];
}

// CHECK-LABEL: Kernel largest
// CHECK: Left scalar: none
[[stencil::kernel]] float largest() {
  float most = 0;
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int k = 0; k < 100; ++k)
        most = std::fmax(most, std::fabs(a[i][j][k]));
  return most;
}
