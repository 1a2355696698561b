// RUN: stencil-translate %s --emit=stencil --distribute=0,1 --tile=1x1 -- 2>/dev/null \
// RUN:   | stencil-opt --split-input-file --stencil-restrict-columns | FileCheck %s

float fine[8][8][33], coarse[4][4][16];

// CHECK-LABEL: @separable
// CHECK: %[[SHORT:.*]] = memref.alloc() {stencil.name = "fine_short"} : memref<8x8x16xf32
// CHECK: stencil.sweep (%{{.*}} = 0 to 8, %{{.*}} = 0 to 7) {
// CHECK-COUNT-2: memref.load
// CHECK: stencil.scale
// CHECK-COUNT-2: memref.load %[[SHORT]]
// CHECK-NOT: memref.load
void separable(void) {
#pragma stencil name(separable)
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int k = 0; k < 16; ++k)
        coarse[i][j][k] = fine[2 * i][2 * j][2 * k] + 2 * fine[2 * i][2 * j][2 * k + 1] +
                          3 * fine[2 * i + 1][2 * j][2 * k] + 6 * fine[2 * i + 1][2 * j][2 * k + 1];
}

// CHECK-LABEL: @unlike
// CHECK-NOT: memref.alloc
void unlike(void) {
#pragma stencil name(unlike)
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      for (int k = 0; k < 16; ++k)
        coarse[i][j][k] = fine[2 * i][2 * j][2 * k] + 2 * fine[2 * i][2 * j][2 * k + 1] +
                          3 * fine[2 * i + 1][2 * j][2 * k] + 5 * fine[2 * i + 1][2 * j][2 * k + 1];
}
