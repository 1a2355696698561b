// A loop over a point's components must not keep a branch from becoming a mask.
// A loop over a column's levels stays, although it treats its top apart.
// RUN: stencil-translate %s --emit=csl-stencil --distribute=0,1 --tile=12x12 -- -std=c23 | FileCheck %s

struct Cell {
  float part[5];
} cells[24][24];
float column[24][24][12], drift[24][24];
int solid[24][24];

// CHECK-LABEL: func.func @components
// CHECK-NOT: iter_args
// CHECK: arith.select
// CHECK: return
[[stencil::kernel]] void components(void) {
  for (int i = 0; i < 24; i++)
    for (int j = 0; j < 24; j++)
      if (!solid[i][j]) {
        float *part = cells[i][j].part, mass = 0;
        for (int q = 0; q < 5; q++)
          mass += part[q];
        drift[i][j] = (part[1] + part[2] - part[3] - part[4]) / mass;
      }
}

// CHECK-LABEL: func.func @levels
// CHECK: to %c12{{.*}} iter_args
[[stencil::kernel]] void levels(void) {
  for (int i = 0; i < 24; i++)
    for (int j = 0; j < 24; j++)
      if (!solid[i][j]) {
        float mass = 0;
        for (int k = 0; k < 12; k++)
          mass += column[i][j][k];
        drift[i][j] = column[i][j][0] / mass;
      }
}
