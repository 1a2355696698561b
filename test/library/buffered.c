// RUN: %compare %s --with=--exchange=buffered --with='--chunks=3 --target=wse2'
// RUN: stencil-translate %s --distribute=0,1 --tile=1x1 --exchange=buffered --emit=csl-stencil | FileCheck %s --check-prefix=IR
// RUN: rm -rf %t && stencil-translate %s --distribute=0,1 --tile=1x1 --exchange=buffered -o %t
// RUN: FileCheck %s < %t/stars/pe.csl
// flags: --distribute=0,1 --tile=1x1
#include <stdio.h>

enum { NX = 7, NY = 8, NZ = 10 };
static float u[NX][NY][NZ], v[NX][NY][NZ], w[NX][NY][NZ];

#define INSIDE                                                                 \
  for (int i = 2; i < NX - 2; i++)                                             \
    for (int j = 2; j < NY - 2; j++)                                           \
      for (int k = 0; k < NZ; k++)
#define RING(a, d)                                                             \
  (a[i - d][j][k] + a[i + d][j][k] + a[i][j - d][k] + a[i][j + d][k])

static void run(float rate) {
#pragma stencil name(stars)
  for (int t = 0; t < 3; t++) {
    // Constant weights become coeffs. All eight rows are scaled as they arrive,
    // and fold in one operation.
    // IR:     %[[SUM:.*]] = memref.alloc() : memref<10xf32>
    // IR-NOT: memref.alloc
    // IR:     csl_stencil.apply({{.*}}, %[[SUM]] : memref<10xf32>) -> () <{coeffs = [#csl_stencil.coeff<#stencil.index<[-1, 0]>, 1.250000e-01 : f32>
    // CHECK-LABEL: fn u_receive_chunk(
    // CHECK:       @fmuls(accumulator,
    // CHECK:       .extent = .{ 8, 10 }
    // CHECK:       @fadds(
    // CHECK-NOT:   @f
    INSIDE v[i][j][k] =
        0.25f * u[i][j][k] + 0.125f * RING(u, 1) + 0.0625f * RING(u, 2);
    // The later sums take over the first one's accumulator. With no centre, the
    // first two rows set it.
    // IR-NOT: memref.alloc
    // IR:     csl_stencil.apply({{.*}}, %[[SUM]] : memref<10xf32>) -> () <{coeffs
    // CHECK-LABEL: fn v_receive_chunk(
    // CHECK-NOT:   @fmovs
    // CHECK:       @fadds({{.*}}, v_west, v_east);
    INSIDE w[i][j][k] = 0.25f * RING(v, 1);
    // A relayed row cannot take a weight that is known only at run time.
    // IR-NOT: memref.alloc
    // IR:     csl_stencil.apply({{.*}}, %[[SUM]] : memref<10xf32>) -> () weights(
    // CHECK-LABEL: fn w_receive_chunk(
    // CHECK:       @fmacs({{.*}}, w_east, rate
    INSIDE u[i][j][k] = rate * (w[i - 1][j][k] + w[i + 1][j][k]) +
                        0.25f * (w[i - 2][j][k] + w[i + 2][j][k]);
  }
}

int main(int argc, char **argv) {
  for (int n = 0; n < NX * NY * NZ; n++)
    u[n / NZ / NY][n / NZ % NY][n % NZ] = (float)(n * 37 % 23) / 23;
  run(0.3f * (float)argc);
  for (int n = 0; n < NX * NY * NZ; n++)
    printf("%.9g\n", u[n / NZ / NY][n / NZ % NY][n % NZ]);
}
