// The table of a list keeps its own symbol when the arrays are pooled.
// RUN: stencil-translate %s --emit=csl --distribute=0,1 --tile=2x2 -- \
// RUN:   | stencil-opt --csl-share-sweeps=always | FileCheck %s

// CHECK:      lists = [{{.*}} symbol = "own_points_data"
// CHECK-SAME: symbols = [{{.*}}name = "own_points_data"{{.*}}name = "arrays_i32"

int a[6][6], b[6][6], row[20], column[20];

void feed(void) {
#pragma stencil
  for (int t = 0; t < 4; t++) {
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        b[i][j] += a[i][j];
    for (int s = 0; s < 20; s++)
      a[row[s]][column[s]] += t;
  }
}
