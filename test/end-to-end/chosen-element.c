// A list of structs that hold pointers, indexed by an integer of the host's.
// RUN: %compare %s
// RUN: not stencil-translate %s -o %t -- -DGUARDED 2>&1 | FileCheck %s

// Under a test, the index may be that of no element.
// CHECK: error: 'boxes', an array of 'struct Box', can only be indexed by a constant
#include <stdio.h>

struct Box {
  float weight, *values;
};
static float first[8][8], second[8][8];

static void scale(struct Box *boxes, int which) {
#pragma stencil
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
#ifdef GUARDED
      if (which < 2)
#endif
      {
        boxes[which].values[8 * i + j] += boxes[which].weight * (i + 2 * j);
        // By now the element is known to exist.
        if (i > j)
          boxes[which].values[8 * i + j] *= 2;
      }
}

int main(void) {
  struct Box boxes[] = {{0.5f, first[0]}, {3, second[0]}};
  for (int call = 0; call < 3; call++)
    scale(boxes, call % 2);
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      printf("%g %g\n", first[i][j], second[i][j]);
}
