// An error from a late pass has Clang's caret, macro and call notes.
// RUN: not stencil-translate %s -o %t 2>&1 | FileCheck %s
// RUN: not clang++ -fplugin=%build/lib/StencilPlugin.so -c %s -o %t.o 2>&1 | FileCheck %s

float a[8][8], b[8][8];

#define FAR(i, j) a[(i) + 5][j]

static float far(int i, int j) { return FAR(i, j); }

void sweep() {
#pragma stencil
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      b[i][j] = far(i, j);
}

// CHECK:      diagnostics.cpp:9:{{[0-9]+}}: error:
// CHECK-NEXT: 9 | static float far
// CHECK-NEXT: ^
// CHECK-NEXT: diagnostics.cpp:7:{{[0-9]+}}: note: expanded from macro 'FAR'
// CHECK:      diagnostics.cpp:15:17: note: called from here
// CHECK:      1 error generated
