// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --print-after=stencil-flatten-branches 2>&1 | FileCheck %s
// RUN: %compare --seeds=1 %s --with="--distribute=0,1 --tile=1x1" --with="--distribute=0,2 --tile=2x32 --target=wse2"
#include <math.h>
#include <stdio.h>

enum { N = 3, Z = 64 };
static float q[N][N][Z], u[N][N][Z], out[4][N][N][Z];
#define EACH                                                                   \
  for (int i = 0; i < N; i++)                                                  \
    for (int j = 0; j < N; j++)                                                \
      for (int k = 1; k < Z - 1; k++)

static float face(float a, float b) { return sqrtf(1 + a * a) / (2 + b * b); }

int main(void) {
  EACH q[i][j][k] = (i + 3 * j + k) % 7 - 2, u[i][j][k] = k % 3 - 1;
  float sum = 0;

  // Arms of one shape run once, on chosen operands.
  // CHECK-LABEL: @upwind
  // CHECK-NOT: scf.if
  // CHECK: math.sqrt
  // CHECK-NOT: math.sqrt
  // CHECK: return
#pragma stencil name(upwind)
  EACH out[0][i][j][k] = u[i][j][k] > 0 ? face(q[i][j][k - 1], q[i][j][k])
                                        : face(q[i][j][k + 1], q[i][j][k - 1]);

  // Lanes that skip the arm divide by 1, add 0, and store what was there.
  // CHECK-LABEL: @guarded
  // CHECK-NOT: scf.if
  // CHECK: %[[DIVISOR:.*]] = arith.select
  // CHECK: arith.divf %{{.*}}, %[[DIVISOR]]
  // CHECK: return
#pragma stencil name(guarded)
  EACH if (q[i][j][k] != 0) {
    out[1][i][j][k] = u[i][j][k] / q[i][j][k];
    sum += q[i][j][k];
  }

  // The condition keeps this load in bounds.
  // CHECK-LABEL: @bounded
  // CHECK: scf.if
#pragma stencil name(bounded)
  EACH if (q[i][j][k] > 0 && k + i < Z - 2) out[2][i][j][k] = q[i][j][k + 2];

  // This has no vector form, so it runs only where it is wanted.
  // CHECK-LABEL: @costly
  // CHECK: scf.if
#pragma stencil name(costly)
  EACH if (q[i][j][k] > 3) out[3][i][j][k] = atanf(q[i][j][k]);

  printf("%g\n", sum);
  EACH for (int n = 0; n < 4; n++) printf("%g\n", out[n][i][j][k]);
}
