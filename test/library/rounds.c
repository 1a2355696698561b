// Rounds of short messages, descriptors in registers and unrolled steps, in
// shuffled runs. The queues hold some of these rounds, and the others go in the
// order of a chessboard. The counts of steps leave every remainder.
// RUN: %compare %s --seeds=2 --with='--target=wse2 --tile=1x1' \
// RUN:   --with='--target=wse3 --tile=1x1 --sdk=1.4' \
// RUN:   --with='--target=wse2 --tile=3x2 --fp=strict' --with='--target=wse3 --tile=1x4'
// RUN: rm -rf %t && stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: FileCheck %s --check-prefix=STAR < %t/star/pe.csl
// RUN: FileCheck %s --check-prefix=LEVELS --implicit-check-not='% 3;' < %t/levels/pe.csl
// flags: --distribute=0,1

// STAR:         for (@range(i32, 0, {{.*}}, 4)) |t|
// STAR-COUNT-4: .post_kept(0, 32, 1,
// STAR-COUNT-4: .take_term_kept(false, 1,
// STAR:         fn load_registers()
// STAR:         comptime {
// STAR-NEXT:    load_registers();

// LEVELS: .post_kept(
#include <stdio.h>

enum { NX = 7, NY = 8 };
static float a[NX][NY], b[NX][NY], c[NX][NY], w[3][NX][NY];
static short cells[2][NX][NY];

#define GRID(r)                                                                \
  for (int i = r; i < NX - r; i++)                                             \
    for (int j = r; j < NY - r; j++)

static void star(int steps) {
  float(*u)[NY] = a, (*v)[NY] = b;
#pragma stencil name(star)
  for (int t = 0; t < steps; t++) {
    GRID(1) v[i][j] = 0.3f * u[i][j] + 0.1f * u[i - 1][j] + 0.2f * u[i + 1][j] +
                      0.15f * u[i][j - 1] + 0.25f * u[i][j + 1];
    float(*old)[NY] = u;
    u = v;
    v = old;
  }
}

// Several fields in a round, relays, and an all-reduce on the same channels.
static float fields(void) {
  float total = 0;
#pragma stencil name(fields)
  for (int t = 0; t < 3; t++) {
    GRID(2) c[i][j] = a[i - 1][j + 1] * b[i - 1][j] + a[i + 2][j] * b[i][j - 2] -
                      w[0][i - 1][j] * a[i + 1][j - 1];
    GRID(1) {
      a[i][j] += 0.25f * (c[i + 1][j] - c[i][j]);
      b[i][j] -= 0.25f * c[i][j - 1];
      w[0][i][j] *= 0.5f;
    }
    GRID(0) total = a[i][j] > total ? a[i][j] : total;
  }
  return total;
}

static void levels(void) {
#pragma stencil name(levels)
  for (int t = 7; t > 0; t--)
    GRID(1) w[(t + 2) % 3][i][j] = w[t % 3][i][j] - 0.5f * w[(t + 1) % 3][i][j] +
                                   0.125f * (w[t % 3][i - 1][j] + w[t % 3][i][j + 1]);
}

static void automaton(int steps) {
#pragma stencil name(automaton)
  for (int t = 0; t < steps; t++)
    GRID(1) cells[1 - (t & 1)][i][j] =
        (short)((cells[t & 1][i - 1][j - 1] + cells[t & 1][i + 1][j] + t) % 11);
}

int main(void) {
  GRID(0) {
    int n = i * NY + j;
    a[i][j] = (float)(n * 37 % 23) / 23, b[i][j] = (float)(n * 11 % 17) / 17;
    w[0][i][j] = b[i][j], w[1][i][j] = a[i][j], cells[0][i][j] = (short)(n % 7);
  }
  static const int counts[] = {-1, 2, 4, 5, 7};
  for (int launch = 0; launch < 5; launch++)
    star(counts[launch]);
  printf("%.9g\n", fields());
  levels();
  automaton(5);
  GRID(0) printf("%.9g %.9g %.9g %.9g %.9g %d %d\n", a[i][j], b[i][j], w[0][i][j],
                 w[1][i][j], w[2][i][j], cells[0][i][j], cells[1][i][j]);
}
// UNSUPPORTED: quick
