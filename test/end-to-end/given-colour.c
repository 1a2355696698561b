// Red-black sweeps whose colour is an argument, and so might be negative.
// RUN: %compare %s --seeds=1
// RUN: stencil-translate %s -o %t
// RUN: %python -c 'import json; \
// RUN:   assert len(json.load(open("%t/flat/kernel.json"))["arrays"][0]["shape"]) == 3'
// RUN: clang %t/given-colour.host.c -o %t/run $(pkg-config --cflags --libs stencil-runtime)
// RUN: not %t/run negative 2>&1 | FileCheck %s
#include <stdio.h>

enum { N = 8 };
static float u[N][N][N];

static void nested(int colour) {
#pragma stencil
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      // CHECK: given-colour.c:[[@LINE+1]]:{{.*}} the remainder at the start of this loop is negative
      for (int k = 1 + (i + j + colour) % 2; k < N - 1; k += 2)
        u[i][j][k] = (u[i - 1][j][k] + u[i][j][k - 1] + u[i][j][k + 1]) / 3;
}

static void flat(float *v, int first) {
#pragma stencil
  for (int pass = first; pass < first + 3; pass++)
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1 + (i + j + pass) % 2; k < N - 1; k += 2) {
          int p = (i * N + j) * N + k;
          v[p] = (v[p - N * N] + v[p + N] + v[p - 1] + v[p + 1]) / 4;
        }
}

int main(int argc, char **argv) {
  for (int p = 0; p < N * N * N; p++)
    u[p / N / N][p / N % N][p % N] = p % 11;
  nested(argc > 1 ? -3 : -2);
  nested(7);
  flat(&u[0][0][0], 5);
  for (int p = 0; p < N * N * N; p++)
    printf("%.7g\n", u[p / N / N][p / N % N][p % N]);
}
