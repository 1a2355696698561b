// A host statement sees variable-length arrays, members and other names.
// RUN: %python %S/same.py %s --stops=4 --bytes=200 --gcc
#include <stdio.h>
#include <stdlib.h>

enum { NX = 6, NY = 5 };
struct Run {
  float *now, *next;
  const char *name;
  FILE *log;
  double time;
};

static void sweep(int n, int m, float to[n][m], float from[n][m], int t) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++)
      to[i][j] = 0.5f * (from[i - 1][j] + from[i][j - 1]);
  if (t == 1)
    for (int j = 0; j < m; j++)
      printf("%g\n", to[2][j]);
}

static void report(const struct Run *run) {
  if (run->log)
    fprintf(run->log, "%s at %g\n", run->name, run->time);
}

int main(void) {
  struct Run run = {calloc(NX * NY, sizeof(float)),
                    calloc(NX * NY, sizeof(float)), "run", stdout, 0};
  for (int n = 0; n < NX * NY; n++)
    run.now[n] = run.next[n] = n * n % 7;
  const float *row = run.now + 2 * NY;
#pragma stencil
  for (int t = 0; t < 4; t++) {
    sweep(NX, NY, (float(*)[NY])run.next, (float(*)[NY])run.now, t);
    float *spare = run.now;
    run.now = run.next, run.next = spare;
    run.time += 0.25;
    report(&run);
    if (t == 3)
      for (int j = 0; j < NY; j++)
        printf("%g\n", row[j]);
  }
}
