// A `const char *` is not text if it may point at the bytes of an array.
// UNSUPPORTED: quick
// RUN: %compare %s --seeds=1
#include <stdio.h>

enum { N = 8 };
#define STEPS _Pragma("stencil") for (int t = 0; t < 2; t++)
#define EACH for (int i = 0; i < N; i++)

static float a[N], b[N], c[N], d[N];
struct View { const char *bytes; };

// A macro, since a function's parameter would tie the cases together.
#define PRINT(bytes)                                                           \
  for (unsigned n = 0; n < sizeof a; n++)                                      \
  printf("%d\n", (bytes)[n * 3 % sizeof a])

static void declared_inside(void) {
  STEPS {
    const char *bytes = (const char *)a;
    EACH a[i] += i + 1;
    PRINT(bytes);
  }
}

static unsigned checksum(const char *bytes, int count) {
  unsigned sum = 0;
  while (count--)
    sum = sum * 31 + *bytes++;
  return sum;
}
static void assigned_before(void) {
  const void *data = b;
  const char *bytes;
  bytes = data;
  STEPS {
    EACH b[i] += i + 1;
#pragma stencil host
    printf("%u\n", checksum(bytes, sizeof b));
  }
}

static void parameter(const char *bytes) {
  STEPS {
    EACH c[i] += i + 1;
    PRINT(bytes);
  }
}

static void member(struct View view) {
  STEPS {
    EACH d[i] += i + 1;
    PRINT(view.bytes);
  }
}

int main(void) {
  declared_inside();
  assigned_before();
  parameter((const char *)c);
  member((struct View){(const char *)d});
}
