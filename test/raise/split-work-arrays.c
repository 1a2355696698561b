// DEFINE: %{split} = stencil-opt --stencil-normalise --stencil-split-work-arrays
// RUN: stencil-translate %s --emit=imported -- -DFIRST=0 | %{split} | FileCheck %s
// RUN: stencil-translate %s --emit=imported -- -DFIRST=1 | %{split} | FileCheck %s --check-prefix=KEPT

// The second nest overwrites all but the last three elements.
// CHECK: %[[OWN:.*]] = memref.alloca() {stencil.name = "line"}
// CHECK: memref.store %{{.*}}, %[[OWN]]
// CHECK: scf.for %[[REST:.*]] = %c6{{.*}} to %c9
// CHECK-NEXT: memref.load %[[OWN]][%[[REST]]]
// CHECK-NOT: %[[OWN]][

// The first nest now reads an element that it has not written.
// KEPT-NOT: memref.alloca
float a[9][6], line[9];
void sweep(void) {
#pragma stencil
  {
    for (int j = 0; j < 6; ++j) {
      for (int i = FIRST; i < 9; ++i)
        line[i] = a[i][j];
      for (int i = 1; i < 9; ++i)
        a[i][j] = line[i - 1];
    }
    for (int i = 0; i < 9; ++i) {
      for (int j = 0; j < 6; ++j)
        line[j] = a[i][j];
      for (int j = 1; j < 6; ++j)
        a[i][j] = line[j - 1];
    }
  }
}
