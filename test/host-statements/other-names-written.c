// A host statement sets what the kernel knows by another name.
// UNSUPPORTED: quick
// RUN: %compare %s --seeds=1
#include <stdio.h>
#include <string.h>

enum { N = 8 };
#define STEPS _Pragma("stencil") for (int t = 0; t < 3; t++)
#define EACH for (int i = 0; i < N; i++)

static float a[N], b[N], c[N], gain = 1;

static void file(float *into) {
  FILE *input = tmpfile();
  fwrite((float[]){5, 6, 7}, sizeof(float), 3, input);
  rewind(input);
  STEPS {
    EACH a[i] += i;
    fread(into + t, sizeof(float), 1, input);
  }
}

static void boundary(float *u) {
  STEPS {
    EACH u[i] += i;
    sscanf("9", "%f", &b[t]);
  }
}

static void number(float *setting) {
  STEPS {
    EACH c[i] += gain * i;
    sscanf("4", "%f", setting);
  }
}

int main(void) {
  file(a + 2);
  boundary(b);
  number(&gain);
  EACH printf("%g %g %g\n", a[i], b[i], c[i]);
}
