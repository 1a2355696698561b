// A host statement reads what the kernel knows by another name. Each case has
// arrays of its own, so that none is copied for another's sake.
// UNSUPPORTED: quick
// RUN: %compare %s --seeds=1
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { N = 20 };
#define STEPS _Pragma("stencil") for (int t = 0; t < 2; t++)
#define EACH for (int i = 0; i < N; i++)

static float whole[N];
static void parameter(float *u) {
  STEPS {
    EACH u[i] = i + t + 1;
    EACH printf("%g\n", whole[i]);
    EACH u[i] = 0;
  }
}

static struct Model { float time, u[N]; } model;
static void member(struct Model *m) {
  STEPS {
    EACH m->u[i] += i;
    printf("%g\n", model.u[3]);
  }
}

static struct Cell { float h, q; } cells[N];
static void row_of_structs(const struct Cell *row) {
  STEPS {
    EACH cells[i].h += i, cells[i].q += 1;
    for (int i = 0; i < 2; i++)
      printf("%g\n", row[i].h);
  }
}

static struct stream_function { float psi[N]; } east, west;
static struct stream_function *named(const char *name) {
  return strcmp(name, "east") ? &west : &east;
}
static void not_a_stream(void) {
  STEPS {
    struct stream_function *chosen = named("east");
    EACH east.psi[i] += i, west.psi[i] += 1;
    printf("%g\n", chosen->psi[3]);
  }
}

static float pool[2 * N];
static void slices(const float *all, float *u, float *v) {
  STEPS {
    EACH u[i] += i, v[i] += 2 * i;
    for (int i = 0; i < 2 * N; i++)
      printf("%g\n", all[i * 3 % (2 * N)]);
    EACH u[i] += 1, v[i] += 1;
    printf("%g\n", all[N + t]);
  }
}

static float halves[2 * N];
static void running_on(float *u, float *v) {
  STEPS {
    EACH u[i] += i, v[i] += 2 * i;
    EACH printf("%g\n", u[i * 3 % (2 * N)]);
  }
}

static void moved_pointer(void) {
  static float u[N];
  const float *cursor = u;
  STEPS {
    EACH u[i] += i + 1;
    printf("%g\n", *cursor++);
  }
}

static void untyped(void) {
  static struct Model m;
  const void *state = &m;
  struct Model saved;
  STEPS {
    EACH m.u[i] += i;
    m.time += 1;
#pragma stencil host
    memcpy(&saved, state, sizeof saved), printf("%g %g\n", saved.time, saved.u[3]);
  }
}

static void in_integer(void) {
  static float u[N];
  uintptr_t handle = (uintptr_t)u;
  STEPS {
    EACH u[i] += i;
    printf("%g\n", ((float *)handle)[3]);
  }
}

static union { float real[N]; unsigned bits[N]; } both;
static void in_union(float *u) {
  STEPS {
    EACH u[i] += i;
    printf("%u\n", both.bits[3]);
  }
}

int main(void) {
  parameter(whole);
  member(&model);
  row_of_structs(cells + 2);
  not_a_stream();
  slices(pool, pool, pool + N);
  running_on(halves, halves + N);
  moved_pointer();
  untyped();
  in_integer();
  in_union(both.real);
}
