// A launch reads no memory but what the loops reach, though pointers with
// different offsets trade places. Each array ends where the readable pages do.
// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: clang %t/reach.host.c $(pkg-config --cflags --libs stencil-runtime) -o %t/run
// RUN: diff <(STENCIL_DEVICE=host %t/run) <(%t/run) && STENCIL_CHECK=1 %t/run
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static float *allocate(int count) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(0, 2 * page, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  float *first = (float *)(pages + page) - count;
  for (int at = 0; at < count; at++)
    first[at] = at * at % 13;
  return first;
}

[[stencil::kernel]] static float *swapped(float *a, float *b, int steps) {
  float *p = a + 8, *q = b;
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < 5; i++)
      for (int j = 0; j < 8; j++)
        q[i * 8 + j] = p[(i - 1) * 8 + j] + p[(i + 1) * 8 + j];
    float *old = p;
    p = q;
    q = old;
  }
  return p;
}

int main(void) {
  float *a = allocate(56), *b = allocate(48);
  printf("%td\n", swapped(a, b, 4) - a);
  for (int at = 0; at < 48; at++)
    printf("%g %g\n", a[at + 8], b[at]);
}
