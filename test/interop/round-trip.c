// REQUIRES: xdsl
// The kernel goes through xDSL and back, and then runs in place of the one
// that the host program embeds.
// RUN: rm -rf %t && stencil-translate %s -o %t/direct --
// RUN: stencil-translate %s --emit=stencil -- | %xdsl-opt -p shape-inference > %t/relax.mlir
// RUN: FileCheck %s < %t/relax.mlir
// RUN: stencil-translate %t/relax.mlir -o %t/returned
// RUN: clang %t/direct/round-trip.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: env STENCIL_KERNEL_DIR=%t/returned STENCIL_CHECK=1 %t/run

// CHECK: stencil.apply
// CHECK: stencil.store {{.*}}(<[1, 1, 0], [6, 5, 7]>)

static float first[7][6][8], second[7][6][8];

int main(void) {
  for (int i = 0; i < 7; ++i)
    for (int j = 0; j < 6; ++j)
      for (int k = 0; k < 8; ++k)
        first[i][j][k] = (i * 31 + j * j * 17 + k * 7) % 23;
  float(*u)[6][8] = first, (*v)[6][8] = second;
  float rate = 0.3f;
  int steps = 3;
#pragma stencil name(relax)
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < 6; ++i)
      for (int j = 1; j < 5; ++j)
        for (int k = 0; k < 7; ++k)
          v[i][j][k] = rate * (u[i - 1][j][k] + u[i][j + 1][k]) - u[i][j][k + 1] + j;
    float(*old)[6][8] = u;
    u = v;
    v = old;
  }
  return u != second;
}
