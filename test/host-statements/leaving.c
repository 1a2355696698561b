// However a region is left, the program finds its data as C would leave it.
// Both arrays come back in one copy: five words from each PE, with the padding.
// RUN: %python %S/same.py %s --stops=1 --bytes=840 --run=r --run=e --run=a --run=-
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { NX = 7, NY = 6 };
static float a[NX][NY], b[NX][NY], (*now)[NY] = a, (*next)[NY] = b;
static int steps;

static void show(void) {
  printf("%d steps, on %c\n", steps, now == a ? 'a' : 'b');
  for (int i = 0; i < NX; i++)
    printf("%g %g\n", now[i][2], next[i][3]);
}

static void aborted(int signal) { exit(signal); }

static int run(char how) {
#pragma stencil
  for (int t = 0; t < 4; t++) {
    for (int i = 1; i < NX; i++)
      for (int j = 1; j < NY; j++)
        next[i][j] = 0.5f * now[i - 1][j] + 0.25f * now[i][j - 1];
    float(*spare)[NY] = now;
    now = next, next = spare;
    steps++;
    if (how == 'r' && t == 2) {
      printf("returning\n");
      return 10 + t;
    }
    if (how == 'e' && t == 0)
      exit(7);
    assert(how != 'a' || t < 2);
  }
  return 0;
}

int main(int argc, char **argv) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      a[i][j] = b[i][j] = (i * i + 5 * j) % 11;
  atexit(show);
  signal(SIGABRT, aborted);
  return run(argv[argc - 1][0]);
}
