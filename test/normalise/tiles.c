// Tiles in many forms. Every array is printed, the scratch too. The kernels
// whose names start with `keep` would change their meaning if they were merged.
// RUN: %compare %s --seeds 1
// RUN: stencil-translate %s -o %t --print-after=stencil-merge-tiles -- 2>&1 | FileCheck %s
#include <stdio.h>

enum { NX = 11, NY = 9, NZ = 3, B = 4 };
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define TILES(n, lo, hi) for (int n = lo; n < hi; n += B)
static float a[NX][NY], b[NX][NY], cube[NZ][NX][NY], sum;
static float rim[B + 2][B + 2], flat[(B + 1) * NY], line[B + 1], column[NZ];

// CHECK-LABEL: func @with_rim
// CHECK: memref.alloca() {stencil.name = "rim"} : memref<297xf32>
// CHECK-NOT: step %c4
[[stencil::kernel]] static void with_rim(int steps) {
  for (int t = 0; t < steps; t++)
    for (int k = 0; k < NZ; k++)
      TILES(x, 1, NX - 1) TILES(y, 1, NY - 1) {
        int w = MIN(B, NX - 1 - x), h = MIN(B, NY - 1 - y);
        for (int i = -1; i <= w; i++)
          for (int j = -1; j <= h; j++)
            rim[i + 1][j + 1] = a[x + i][y + j] * (k + t + 1);
        for (int i = 0; i < w; i++)
          for (int j = 0; j < h; j++)
            cube[k][x + i][y + j] += rim[i][j + 1] - 0.5f * rim[i + 2][j + 2];
      }
}

// CHECK-LABEL: func @through_pointer
// CHECK-NOT: step %c4
[[stencil::kernel]] static void through_pointer(float *work) {
  TILES(x, 1, NX) {
    float part = 0;
    for (int i = x - 1, s = 0; i <= MIN(x + B - 1, NX - 1); i++, s++)
      for (int j = 0; j < NY; j++)
        work[s * NY + j] = a[i][j] * a[i][j];
    for (int i = x, s = 0; i <= MIN(x + B - 1, NX - 1); i++, s++)
      for (int j = 0; j < NY; j++)
        part += b[i][j] = work[(s + 1) * NY + j] + 0.5f * work[s * NY + j];
    sum += part;
  }
}

// CHECK-LABEL: func @shares_and_levels
// CHECK-COUNT-4: scf.for
// CHECK-NOT: scf.for
[[stencil::kernel]] static void shares_and_levels(void) {
  float column[NZ];
  for (int outer = 0; outer < NY; outer += 2 * B)
    for (int share = 0; share < 3; share++)
      TILES(y, outer, MIN(outer + 2 * B, NY))
  for (int i = share * NX / 3; i < (share + 1) * NX / 3; i++)
    for (int j = y; j < MIN(y + B, NY); j++) {
      for (int k = 0; k < NZ; k++)
        column[k] = cube[k][i][j] + a[i][j];
      for (int k = 0; k < NZ; k++)
        cube[k][i][j] = 0.5f * column[NZ - 1 - k];
    }
}

// CHECK-LABEL: func @shared_column
// CHECK-NOT: step %c4
[[stencil::kernel]] static void shared_column(void) {
  TILES(x, 0, NX) TILES(y, 0, NY)
  for (int i = x; i < MIN(x + B, NX); i++)
    for (int j = y; j < MIN(y + B, NY); j++) {
      for (int k = 0; k < NZ; k++)
        column[k] = cube[k][i][j];
      b[i][j] += column[0] * column[NZ - 1];
    }
}

// The last element that each tile reads is one that it never wrote.
// CHECK-LABEL: func @keep_leftover
// CHECK: step %c4
[[stencil::kernel]] static void keep_leftover(void) {
  TILES(x, 0, 8) {
    for (int i = 0; i < B; i++)
      line[i] = a[x + i][0];
    for (int i = 0; i < B; i++)
      b[x + i][0] = line[i + 1];
  }
}

// The rim does not get the second update, but the same points do in the next.
// CHECK-LABEL: func @keep_unequal_rim
// CHECK: step %c4
[[stencil::kernel]] static void keep_unequal_rim(void) {
  TILES(x, 0, 8) {
    float own[B + 1];
    for (int i = 0; i <= B; i++)
      own[i] = a[x + i][1];
    for (int i = 0; i < B; i++)
      own[i] *= 3;
    for (int i = 0; i < B; i++)
      b[x + i][1] = own[i] + own[i + 1];
  }
}

// The rim reads what the tile before has changed.
// CHECK-LABEL: func @keep_in_place
// CHECK: step %c4
[[stencil::kernel]] static void keep_in_place(void) {
  TILES(x, 1, 9) {
    float own[B + 1];
    for (int i = 0; i <= B; i++)
      own[i] = a[x + i - 1][2];
    for (int i = 0; i < B; i++)
      a[x + i][2] = own[i] + 0.5f * own[i + 1];
  }
}

static void print(const void *array, int bytes) {
  for (int n = 0; n < bytes / (int)sizeof(float); n++)
    printf("%.9g\n", ((const float *)array)[n]);
}
#define PRINT(array) print(array, sizeof array)

int main(void) {
  for (int n = 0; n < NX * NY; n++)
    a[n / NY][n % NY] = (7 * n * n + 3 * n) % 37 / 18.0f + 0.1f;
  with_rim(0), PRINT(rim);
  with_rim(2), PRINT(rim);
  through_pointer(flat), PRINT(flat), PRINT(b);
  shares_and_levels(), shared_column(), PRINT(column), PRINT(cube);
  keep_leftover(), keep_unequal_rim(), keep_in_place();
  PRINT(line), PRINT(a), PRINT(b), print(&sum, sizeof sum);
}
