// RUN: stencil-translate %s --emit=stencil --distribute=0,1 -O0 -- | FileCheck %s

enum { N = 12, M = 16, K = 5 };
float a[N][M], b[N][M], u[N][M][K], column[K], coarse[N / 2][M];

// Faces with different owners are different sweeps. The far one is uniform.
// CHECK-LABEL: @faces
// CHECK: stencil.sweep (%{{.*}} = 0 to 1, %[[Y:.*]] = 0 to 16)
// CHECK-NEXT: memref.load %arg0[%c10, %[[Y]]]
// CHECK: stencil.sweep (%{{.*}} = 11 to 12, %{{.*}} = 0 to 16)
void faces(void) {
#pragma stencil name(faces)
  for (int j = 0; j < M; ++j) {
    a[0][j] = a[N - 2][j];
    a[N - 1][j] = a[N - 2][j] + 1;
  }
}

// CHECK-LABEL: @mirror
// CHECK: stencil.reach = array<i64: -1, 1, 0, 0>
void mirror(void) {
#pragma stencil name(mirror)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      if (a[i][j] > 0)
        b[i][j] = a[__builtin_abs(i - 1)][j];
}

// A line is fetched in each trip of a control loop.
// CHECK-LABEL: @shuffle
// CHECK: %[[COPY:.*]] = memref.alloc()
// CHECK: scf.for %{{.*}} = %c0 to %c{{[0-9]+}}
// CHECK: stencil.sweep
// CHECK: scf.if
// CHECK: memref.store %{{.*}}, %[[COPY]]
// CHECK: stencil.sweep (%[[X:.*]] = 0 to 6, %[[Y:.*]] = 0 to 16)
// CHECK-NEXT: memref.load %[[COPY]][%[[X]], %[[Y]]]
void shuffle(void) {
#pragma stencil name(shuffle)
  for (int i = 0; i < N / 2; ++i)
    for (int j = 0; j < M; ++j)
      coarse[i][j] = a[7 * i % 11][j];
}

// A coarse array lies under the fine one, so this needs no copy.
// CHECK-LABEL: @restriction
// CHECK-SAME: memref<6x16xf32, {grid = {{.*}}, scale = array<i64: 2, 1>}>
// CHECK-NOT: memref.alloc
// CHECK: stencil.sweep (%{{.*}} = 0 to 6, %{{.*}} = 0 to 16) attributes {stencil.scale = array<i64: 2, 1>}
void restriction(void) {
#pragma stencil name(restriction)
  for (int i = 0; i < N / 2; ++i)
    for (int j = 0; j < M; ++j)
      coarse[i][j] = a[2 * i][j];
}

// CHECK-LABEL: @statistics
// CHECK: stencil.sweep
// CHECK-DAG: add %{{[^ ]*}} = %arg{{.}} : f32
// CHECK-DAG: maxnumf %
// CHECK-DAG: add %{{[^ ]*}} = %arg{{.}} : i32
// CHECK-NOT: stencil.sweep
float statistics(float sum, float most, int count) {
#pragma stencil name(statistics)
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      sum -= a[i][j];
      if (a[i][j] > most)
        most = a[i][j];
      if (b[i][j] > 0)
        ++count;
    }
  return sum + most + count;
}

// The last point's copy is fetched once, after the time loop.
// CHECK-LABEL: @scratch
// CHECK: memref.alloc() {stencil.name = "column"} : memref<12x16x5xf32,
// CHECK: scf.for %{{.*}} = %c0 to %c3
// CHECK: stencil.sweep (%{{.*}} = 0 to 12, %{{.*}} = 0 to 16)
// CHECK: {{^    }}stencil.sweep (%{{.*}} = *, %{{.*}} = *)
// CHECK: memref.load %alloc[%c11, %c15,
void scratch(void) {
#pragma stencil name(scratch)
  for (int t = 0; t < 3; ++t)
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        for (int k = 0; k < K; ++k)
          column[k] = u[i][j][k];
        for (int k = 1; k < K; ++k)
          u[i][j][k] += column[k - 1];
      }
}
