// What C programs do between their sweeps.
// RUN: %python %S/same.py %s --stops=12 --bytes=900 --gcc --plugin --check
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(ok)                                                              \
  do {                                                                         \
    if (!(ok)) {                                                               \
      fprintf(stderr, "line %d: %s\n", __LINE__, #ok);                         \
      exit(3);                                                                 \
    }                                                                          \
  } while (0)

enum { NX = 8, NY = 6 };
static float a[NX * NY], b[NX * NY];
static double spent;

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static float peak(const float *u) {
  float most = 0;
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      most = u[i * NY + j] > most ? u[i * NY + j] : most;
  return most;
}

static void sweep(const char *label, float *to, const float *from, int t) {
  assert(t >= 0);
  CHECK(t < 100);
  for (int i = 1; i < NX - 1; i++)
    for (int j = 1; j < NY - 1; j++)
      to[i * NY + j] = 0.5f * from[(i - 1) * NY + j] + 0.25f * from[i * NY + j + 1];
  if (t == 1)
    printf("%s at line %d of %s\n", label, __LINE__, __func__);
}

static void save(FILE *file, const float *u) {
  static int frame;
  int i, index;
  float *line = malloc(NX * sizeof(float));
  for (i = 0; i < NX; i++) {
    index = i * NY + 2;
    line[i] = 2 * u[index];
  }
  fprintf(file, "frame %d\n", frame++);
  for (i = 0; i < NX; i++)
    fprintf(file, "%g\n", line[i]);
  free(line);
}

int main(void) {
  FILE *input = tmpfile();
  fputs("1.5 2.25 -0.5 4", input);
  rewind(input);
  for (int n = 0; n < NX * NY; n++)
    a[n] = b[n] = n * n % 17;

  float *from = a, *to = b;
  int t;
#pragma stencil
  for (t = 0; t < 50; t++) {
    float kick;
    if (fscanf(input, "%f", &kick) != 1)
      break;
    to[3 * NY] = from[3 * NY] = kick;
    char label[16];
    snprintf(label, sizeof label, "step %d", t);
    double start = 0;
    if (t == 2)
      start = now();
    sweep("swept", to, from, t);
    if (t == 2)
      spent += now() - start;
    float *spare = from;
    from = to;
    to = spare;
    printf("%s: %g\n", label, peak(from));
    printf("%g\n", from[4 * NY + 1]);
    if (t % 2)
      save(stdout, from);
  }
  printf("%d steps, %d\n", t, spent >= 0 && spent < 1000);
  save(stdout, from);
}
