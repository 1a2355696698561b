// Only its type bounds a byte that indexes a pointer. Both remedies shorten the copy.
// RUN: stencil-translate %s -o %t -- -DTABLE='*c' -DINDEX=m 2>&1 | FileCheck %s
// RUN: stencil-translate %s -o %t -- -DTABLE='*c' -DINDEX='m<2?m:2' 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=SHORT < %t/damp/kernel.json
// RUN: stencil-translate %s -o %t -- -DTABLE='c[3]' -DINDEX=m 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=SHORT < %t/damp/kernel.json
// SHORT: "end": 3,

float u[8][8], TABLE;
unsigned char material[8][8];

void damp(void) {
#pragma stencil
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++) {
      int m = material[i][j];
      // CHECK: byte-index.c:[[@LINE+1]]:{{.*}} warning: the launch copies 'c' from index 0 to 255
      u[i][j] *= c[INDEX];
    }
}
