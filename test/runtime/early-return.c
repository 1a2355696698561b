// A function's result is unset until it returns. That must not spread to the
// test of it, whichever passes run first: a table of flags has the driver
// simplify the kernel before the launch binds it.
// RUN: rm -rf %t && mkdir %t && cd %t && export XDG_CACHE_HOME=%t/cache
// RUN: stencil-translate %s -o . --bind-at-launch
// RUN: clang early-return.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: ./a.out
static _Bool isAnySet(const _Bool *flags) {
  for (int n = 0; n < 6; n++)
    if (flags[n])
      return 1;
  return 0;
}

static void update(float *u, int size, const _Bool *flags) {
  if (!isAnySet(flags))
    return;
  for (int i = 0; i < size; i++)
    u[i] += i;
}

static void run(float *u, int size, const _Bool *flags) {
#pragma stencil
  for (int step = 0; step < 2; step++)
    update(u, size, flags);
}

int main(void) {
  float u[8] = {0};
  _Bool flags[6] = {0, 0, 1};
  run(u, 8, flags);
  return u[3] != 6;
}
