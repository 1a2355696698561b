// Products, and the positions of extrema among many ties.
// RUN: %compare %s --seeds 1 --with= --with=--fabric=2x3
// RUN: stencil-translate %s -o %t --print-after=stencil-expand-reductions -- 2>&1 | FileCheck %s
#include <math.h>
#include <stdio.h>

enum { NX = 6, NY = 7 };
#define ALL for (int i = 0; i < NX; i++) for (int j = 0; j < NY; j++)
static float u[NX][NY], v[NX][NY], best, beside, product;
static int count[NX][NY], wet[NX][NY], at_i, at_j, least;
static unsigned hash;

// CHECK-LABEL: func @first_masked
// CHECK: stencil.name = "keys"
// CHECK: stencil.name = "at_best"
[[stencil::kernel]] static void first_masked(void) {
  ALL if (wet[i][j] && fabsf(u[i][j]) > best) {
    best = fabsf(u[i][j]);
    at_i = i, at_j = j, beside = v[i][j];
  }
}

// CHECK-LABEL: func @last_in_place
// CHECK: stencil.name = "keys"
[[stencil::kernel]] static void last_in_place(void) {
  ALL {
    float old = u[i][j];
    u[i][j] = v[i][j];
    if (j > 0 && old <= best)
      best = old, at_i = i * NY + j;
  }
}

// CHECK-LABEL: func @least_integer
// CHECK: stencil.name = "keys"
[[stencil::kernel]] static void least_integer(void) {
  ALL {
    int own = count[i][j];
    if (own < least)
      least = own, at_i = i, at_j = j;
  }
}

// CHECK-LABEL: func @products
// CHECK-COUNT-2: stencil.name = "factors"
[[stencil::kernel]] static void products(void) {
  ALL {
    if (wet[i][j])
      product *= 1 + 0.01f * v[i][j];
    hash *= 2 * count[i][j] + 3;
  }
}

static void show(void) {
  printf("%g %g %d %d %d\n", best, beside, at_i, at_j, least);
}

int main(void) {
  ALL {
    u[i][j] = (i * i + 3 * j) % 5 - 2;
    v[i][j] = i * NY + j;
    count[i][j] = (i + 2) * (j + 3) % 4 + (i == 0);
    wet[i][j] = (i + j) % 3;
  }
  u[0][1] = NAN;
  at_i = at_j = -1;
  best = 2, first_masked(), show();
  best = 0, first_masked(), show();
  best = -2, last_in_place(), show();
  best = -9, last_in_place(), show();
  least = 9, least_integer(), show();
  product = 2, hash = 5, products();
  printf("%.9g %u\n", product, hash);
}
