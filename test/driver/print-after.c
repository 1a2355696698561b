// RUN: stencil-translate %s -o %t --print-after=stencil-raise -- 2>&1 | FileCheck %s --implicit-check-not=After
// RUN: clang -fplugin=%build/lib/StencilPlugin.so -fplugin-arg-stencil-print-after=stencil-raise \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=After
// CHECK: // After stencil-raise
// CHECK: stencil.sweep

// RUN: stencil-translate %s -o %t --print-after=all -- 2>&1 | FileCheck %s --check-prefix=ALL
// ALL: // After stencil-mem2reg
// ALL: // After stencil-raise
// ALL: // After stencil-distribute
// ALL-NOT: // After stencil-distribute
// ALL: // After csl-outline-tasks

// RUN: not stencil-translate %s -o %t --print-after=rays -- 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: '--print-after' names 'rays', but no such pass ran
// UNKNOWN: note: these did: {{.*}} stencil-raise,

void smooth(float (*a)[16], float (*b)[16]) {
#pragma stencil
  for (int i = 1; i < 15; ++i)
    for (int j = 1; j < 15; ++j)
      b[i][j] = a[i - 1][j] + a[i][j + 1];
}
