// Tests of the indices become ranges of a column, or masks. No branch is
// flattened whose test is what keeps an access in its place.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-split-ranges 2>&1 | FileCheck %s --check-prefix=RANGES
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: FileCheck %s --check-prefix=FRONT < %t/front/pe.csl
// RUN: FileCheck %s --check-prefix=SEA < %t/sea/pe.csl
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1" --with="--distribute=1,2 --tile=3x16 --fp=strict --target=wse2"
#include <math.h>
#include <stdio.h>

enum { NX = 4, NY = 5, NZ = 40 };
static float u[NX][NY][NZ], v[NX][NY][NZ], top[NX][NY];
static int depth[NX][NY];

#define EACH_POINT                                                             \
  for (int i = 0; i < NX; i++)                                                 \
    for (int j = 0; j < NY; j++)                                               \
      for (int k = 0; k < NZ; k++)

static void walls(void) {
  // RANGES-LABEL: func.func @walls
  // RANGES: scf.for %{{.*}} = %c0{{.*}} to %c1{{(_[0-9]+)?}} step
  // RANGES: scf.for %{{.*}} = %c1{{.*}} to %c39
  // RANGES: scf.for %{{.*}} = %c39{{.*}} to %c40
#pragma stencil
  for (int t = 0; t < 2; t++) {
    EACH_POINT {
      float flow = 0, own = u[i][j][k];
      if (i > 0) flow += u[i - 1][j][k] - own;
      if (j < NY - 1) flow += u[i][j + 1][k] - own;
      if (j > 1) flow += 0.5f * u[i][j - 2][k];
      if (k > 0) flow += u[i][j][k - 1] * own;
      if (k != NZ - 1) flow -= u[i][j][k + 1] * own;
      v[i][j][k] = own + 0.1f * flow;
    }
    EACH_POINT u[i][j][k] = v[i][j][k];
  }
}

// A recurrence loses its end cases too, so that its middle can be worked ahead.
static void eliminate(void) {
  // RANGES-LABEL: func.func @eliminate
  // RANGES: scf.for %{{.*}} = %c1{{(_[0-9]+)?}} to %c39
  // RANGES-NOT: scf.if
  // RANGES: scf.for %{{.*}} = %c39{{.*}} to %c40
#pragma stencil
  EACH_POINT {
    float own = u[i][j][k];
    if (k == 0)
      v[i][j][k] = own;
    else if (k < NZ - 1)
      v[i][j][k] = own * own + u[i][j][k + 1] - 0.25f * v[i][j][k - 1];
    else
      v[i][j][k] = own + v[i][j][k - 1];
  }
}

// The table and the steps are the only loops but for those that meet a NaN.
// FRONT: for (@range(i32, 0, 40, 1))
// FRONT: for (@range(i32, 0, 3, 1)) |t|
// FRONT-NOT: for (
// FRONT: @fadds(&
static float front(int far, float most) {
#pragma stencil
  for (int t = 0; t < 3; t++)
    EACH_POINT if (k + 1 < depth[i][j] && 2 * k - j >= 9 * t && k < far) {
      u[i][j][k] += 0.01f * (k - 3 * t);
      most = fmaxf(most, u[i][j][k]);
    }
  return most;
}

// A test of data around a read that only a test of k keeps in its column.
// SEA: @xor16
// SEA-NOT: |k|
static void sea(void) {
#pragma stencil
  for (int t = 0; t < 2; t++)
    EACH_POINT if (u[i][j][k] > 0.4f) {
      float flow = u[i][j][k];
      if (k > 0) flow -= 0.5f * u[i][j][k - 1];
      v[i][j][k] += flow;
    }
}

static void guarded(void) {
#pragma stencil
  for (int t = 0; t < 2; t++) {
    EACH_POINT if (k == t + 7) top[i][j] += u[i][j][k];
    EACH_POINT if (j == 0) u[i][0][k] *= 0.5f;
    EACH_POINT if ((j + t) % 2 && j > 0) u[i][j][k] = 2 * u[i][j][k] - u[i][j - 1][k];
  }
}

int main(int argc, char **argv) {
  EACH_POINT u[i][j][k] = (i * 7 + j * 5 + k * 3) % 11 * 0.1f, depth[i][j] = i * 9 + j * 4;
  walls();
  eliminate();
  printf("%.6g\n", front(argc << 30, 0));
  printf("%.6g\n", front(argc + 20, NAN));
  printf("%d\n", isnan(front(-argc, NAN)) != 0);
  sea();
  guarded();
  EACH_POINT printf("%.6g %.6g %.6g\n", u[i][j][k], v[i][j][k], top[i][j]);
}
// UNSUPPORTED: quick
