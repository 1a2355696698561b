// Code without source may touch what it can reach, and nothing else is copied.
// RUN: clang -c -DLIBRARY %s -o %t.o
// RUN: %python %S/same.py %s --link=%t.o --stops=3 --bytes=1900 --check
#include <stdio.h>
#include <stdlib.h>

enum { NX = 7, NY = 6 };
extern float gain, shared[NX][NY];
void remember(float *field);
void meddle(int t);
void called_back(void);
void scale_row(float *row);

#ifdef LIBRARY
float gain = 1, shared[NX][NY];
static float *kept;
void remember(float *field) { kept = field; }
void meddle(int t) {
  kept[2 * NY + t] += shared[3][3];
  shared[2][2] = t;
  gain /= 2;
  called_back();
}
void scale_row(float *row) {
  for (int j = 0; j < NY; j++)
    row[j] *= 2;
}
#else
static float watched[NX][NY], hidden[40][NY];
void called_back(void) { printf("%g\n", watched[4][4]++); }

int main(void) {
  float *heap = calloc(NX * NY, sizeof(float));
  remember(heap);
#pragma stencil
  for (int t = 0; t < 3; t++) {
    for (int i = 1; i < NX; i++)
      for (int j = 1; j < NY; j++) {
        shared[i][j] += gain * heap[(i - 1) * NY + j] + 1;
        watched[i][j] += shared[i][j];
      }
    fprintf(stdout, "step %d\n", t);
    for (int i = 0; i < 40; i++)
      for (int j = 0; j < NY; j++)
        hidden[i][j] += gain * j;
    meddle(t);
#pragma stencil host writes(shared[1])
    scale_row(shared[1]);
  }
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%g %g %g %g\n", shared[i][j], watched[i][j], hidden[i][j],
             heap[i * NY + j]);
}
#endif
