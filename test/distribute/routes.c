// Each kind of far read takes its own route, and none a broadcast for each line.
// DEFINE: %{emit} = stencil-translate %s --emit=csl-stencil --distribute=0,1
// RUN: %{emit} --tile=4x4 -- | FileCheck %s --implicit-check-not='"broadcast"'
// RUN: %{emit} --tile=1x1 -- | FileCheck %s --check-prefix=COLUMNS --implicit-check-not='"broadcast"'
// RUN: %{emit} --tile=4x2 -- | FileCheck %s --check-prefix=OBLONG --implicit-check-not='"broadcast"'

enum { N = 64 };
float a[N][N], b[N][N], half[N / 2][N / 2];

// The coarse tile lies on the same PE, and each residue has a loop of its own.
// CHECK-LABEL: @prolong
// CHECK-SAME: memref<2x2xf32
// CHECK-NOT: csl_stencil.transfer
// CHECK-COUNT-4: memref.store
// COLUMNS-LABEL: @prolong
// COLUMNS-SAME: stencil.pitch = array<i64: 2, 2>
// COLUMNS: csl_stencil.transfer "spread" [0, 1] pitch [2, 2]
// COLUMNS: csl_stencil.transfer "spread" [1, 1] pitch [2, 2]
void prolong(void) {
#pragma stencil name(prolong)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      a[i][j] += half[i / 2][j / 2];
}

// CHECK-LABEL: @transpose
// CHECK: csl_stencil.transfer "transpose" [0, 15, 1, 1]
// OBLONG-LABEL: @transpose
// OBLONG: csl_stencil.transfer "slide" [0, 0, 0, 15] {{.*}} -> memref<2x4xf32>
// OBLONG: csl_stencil.transfer "transpose" [0, 63, 4, 2]
void transpose(void) {
#pragma stencil name(transpose)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      b[i][j] = a[i][j] - a[j][i];
}

// These lines lie on two PEs.
// CHECK-LABEL: @reverse
// CHECK: csl_stencil.transfer "mirror" [0, 15] from %{{.*}} : memref<2x4xf32{{.*}} into
// CHECK: csl_stencil.transfer "mirror" [0, 14] from %{{.*}} : memref<2x4xf32{{.*}} into
void reverse(void) {
#pragma stencil name(reverse)
  for (int i = 0; i < N - 2; ++i)
    for (int j = 0; j < N; ++j)
      b[i][j] = a[i][j] - a[N - 3 - i][j];
}

// CHECK-LABEL: @slide
// CHECK: csl_stencil.transfer "slide" [0, 10, 0, 5]
// CHECK-NOT: csl_stencil.transfer
void slide(void) {
#pragma stencil name(slide)
  for (int i = 0; i < 24; ++i)
    for (int j = 0; j < N; ++j)
      a[i][j] -= a[i + 40][j];
}

// Each piece of a wrap slides its own way.
// CHECK-LABEL: @roll
// CHECK: csl_stencil.transfer "slide" [0, 6, 0, 9]
// CHECK: csl_stencil.transfer "slide" [0, -10, 10, 15]
void roll(void) {
#pragma stencil name(roll)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      b[i][j] = a[i][j] - a[(i + 24) % N][j];
}

// COLUMNS-LABEL: @coarse
// COLUMNS: csl_stencil.transfer "transpose" [0, 31, 1, 1] pitch [2, 2]
// COLUMNS: csl_stencil.transfer "mirror" [0, 31] pitch [2, 2]
// The fine array is reversed once, for both of its reads.
// COLUMNS: csl_stencil.transfer "mirror" [1, 63]
// COLUMNS-NOT: "mirror"
void coarse(float out[restrict N / 2][N / 2]) {
#pragma stencil name(coarse)
  {
    for (int i = 0; i < N / 2; ++i)
      for (int j = 0; j < N / 2; ++j)
        out[i][j] = half[i][j] + half[j][i] + half[N / 2 - 1 - i][j];
    for (int i = 0; i < N / 2; ++i)
      for (int j = 0; j < N / 2; ++j)
        out[i][j] += a[2 * i][N - 1 - 2 * j] + a[2 * i][N - 2 - 2 * j];
  }
}
