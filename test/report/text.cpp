// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 | FileCheck %s
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=2x3 --target=wse2 \
// RUN:   | FileCheck %s --check-prefix=TILED

// The report changes nothing that is written.
// RUN: rm -rf %t && stencil-translate %s -o %t/with --report=text > /dev/null
// RUN: stencil-translate %s -o %t/without && diff -r %t/with %t/without

float a[10][12][66], b[10][12][66], gain[66];

void heat(int steps) {
  auto *u = a, *v = b;
#pragma stencil name(heat)
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < 9; ++i)
      for (int j = 1; j < 11; ++j)
        for (int k = 1; k < 65; ++k)
          v[i][j][k] = gain[k] * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                                  u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]);
    auto *old = u;
    u = v;
    v = old;
  }
}

// CHECK:      Kernel heat: 10x12 PEs of WSE-3, each with a tile of 1x1
// CHECK:      text.cpp:{{[0-9]+}}: x 1 to 8, y 1 to 10
// CHECK-NEXT:   reads u at 6 points
// CHECK-NEXT:   writes v
// CHECK:      Memory: {{[0-9,]+}} of 49,152 bytes on each PE
// CHECK-DAG:    288  u (10x12x66, axis 0 along x, axis 1 along y)
// CHECK-DAG:    288  gain (66, a copy on every PE)
// CHECK:      4,200  memcpy
// CHECK-NEXT: 1,536  margin
// CHECK:      A step is one iteration of the loop at text.cpp:14.
// CHECK-NEXT: points a step 5,120 (64 on the busiest PE)
// CHECK-NEXT: operations a point
// CHECK-NEXT: wavelets a point 4.00 in
// CHECK:      lower bound 320 (arithmetic 224, wavelets in 256, sends 64)
// CHECK:      cycles a launch {{[0-9]+}} and the steps
// CHECK:      points a second between copies, at an assumed 850 MHz
// CHECK:      A launch of an assumed 10,000 steps takes 80.0{{[0-9]+}} s. Most goes to the
// CHECK-SAME: load, and most of the rest to the computing.
// CHECK:      By line
// CHECK:      0 {{[0-9,]+}} text.cpp:13: #pragma stencil name(heat)
// CHECK:      {{[1-9][0-9]+}} 0 text.cpp:18: v[i][j][k] = gain[k]
// CHECK:      Left scalar: none
// CHECK:      Cycles are modelled.

// TILED: Kernel heat: 5x4 PEs of WSE-2, each with a tile of 2x3
// TILED: points a step 5,120 (384 on the busiest PE)
// TILED: lower bound 1,984 (arithmetic 1,344, wavelets in 640, sends 640)
