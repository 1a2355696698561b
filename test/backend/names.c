// --fp=strict keeps the root and the divisions in a scalar loop.
// RUN: rm -rf %t && stencil-translate %s -o %t/first --distribute=0,1 --tile=4x4 --fp=strict
// RUN: FileCheck %s --implicit-check-not='{{ (t|k|v|dsd)[0-9]+[:| ]}}' < %t/first/names/pe.csl
// RUN: stencil-translate %s -o %t/second --distribute=0,1 --tile=4x4 --fp=strict
// RUN: diff -r %t/first/names %t/second/names
// RUN: %compare %s --seeds=1 --with='--distribute=0,1 --tile=4x4 --fp=strict'
#include <math.h>
#include <stdio.h>

enum { NX = 12, NY = 10 };
static float a[NX][NY], b[NX][NY], task[NX][NY];

int main(int argc, char **argv) {
  for (int n = 0; n < NX * NY; n++)
    a[n / NY][n % NY] = b[n / NY][n % NY] = (float)(n * 37 % 23) / 23 + 1;
  float(*h)[NY] = a, (*next)[NY] = b;
  // Not ASCII, a module of pe.csl, a type, a keyword, and a name of ours.
  // CHECK-DAG: const alpha: f32
  // CHECK-DAG: const v: f32
  // CHECK-DAG: const host_: f32
  // CHECK-DAG: const f32_: f32
  // CHECK-DAG: const var_: f32
  // CHECK-DAG: const h_data_2: f32
  float α = 0.1f * argc, 高 = argc, host = argc, f32 = 2 * argc, var = 0;
  float h_data = 0.5f * argc;
#pragma stencil name(names)
  // CHECK: // names.c:[[#@LINE+2]]: for (int t
  // CHECK: |t| {
  for (int t = 0; t < 3 + argc; t++) {
    // CHECK: comms.east.post(0, 32, 4, h_east_edge);
    // CHECK: comms.east.take(32, 4, h_west_halo);
    // CHECK: |i| {
    // CHECK: |j| {
    // CHECK: const hl: f32 = h_data[
    // CHECK: const layout_: f32 = math.sqrt(hl) / h_south;
    // The inner t must not hide the counter.
    // CHECK: const t_2: f32
    // CHECK: // names.c:[[#@LINE+7]]: next[i][j] = alpha * t * t; /* "?" \ */
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++) {
        float hl = h[i - 1][j];
        float layout = sqrtf(hl) / h[i][j + 1];
        float t = fabsf(layout + hl) / f32 + 3;
        // clang-format off
        next[i][j] = α * t * t; /* "é" \ */
        // clang-format on
      }
    // CHECK:      // names.c:[[#@LINE+4]]: task[i][j] =
    // CHECK:      @fmuls(task_, host_, next_west);
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        task[i][j] = host * next[i - 1][j] + 高 * next[i][j + 1];
    var += h_data;
    float(*old)[NY] = h;
    h = next;
    next = old;
  }
  for (int n = 0; n < NX * NY; n++)
    printf("%.9g %.9g\n", h[n / NY][n % NY], task[n / NY][n % NY]);
  printf("%g\n", var);
}
