// RUN: stencil-translate %s --emit=csl-stencil --distribute=0,1 --tile=1x1 -- | FileCheck %s

enum { N = 20 };
float a[N + 2][N + 2], b[N + 2][N + 2];

static void wrap(float (*field)[N + 2]) {
  for (int j = 1; j <= N; ++j) {
    field[0][j] = field[N][j];
    field[N + 1][j] = field[1][j];
  }
  for (int i = 0; i <= N + 1; ++i) {
    field[i][0] = field[i][N];
    field[i][N + 1] = field[i][1];
  }
}

// The lines of both arrays reach the middle before any leaves it.
// CHECK-LABEL: @periodic
// CHECK-COUNT-4: "broadcast" [0, 11, 11]
// CHECK-COUNT-4: "broadcast" [0, {{0, 0|21, 21}}]
// CHECK-COUNT-4: "broadcast" [1, 11, 11]
// CHECK-COUNT-4: "broadcast" [1, {{0, 0|21, 21}}]
void periodic(void) {
#pragma stencil name(periodic)
  {
    wrap(a);
    wrap(b);
  }
}

// The second line is the first one's result.
// CHECK-LABEL: @there_and_back
// CHECK: "broadcast" [0, 0, 0]
// CHECK: "broadcast" [0, 21, 21]
void there_and_back(void) {
#pragma stencil name(there_and_back)
  {
    for (int j = 0; j <= N; ++j)
      a[0][j] += a[N][j];
    for (int j = 0; j <= N; ++j)
      a[N + 1][j] += a[0][j];
  }
}
