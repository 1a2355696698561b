// An array that is never read is not sent, yet keeps what the kernel leaves alone.
// RUN: rm -rf %t && mkdir %t && cd %t && export XDG_CACHE_HOME=%t/cache
// RUN: stencil-translate %s -o out --demote-double --distribute=0,1 --tile=1x1
// RUN: clang out/write-only.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: STENCIL_REPORT=report ./a.out | FileCheck %s
// RUN: STENCIL_CHECK=1 ./a.out | FileCheck %s
// RUN: STENCIL_DEVICE=sdk csl-sim exec -- ./a.out | FileCheck %s
// CHECK:      7 0 1e-60 0 3
// CHECK-NEXT: 7 7fe5a3c1 1e-60 0 3
//
// Of 4 x 4 PEs, `from` goes out whole. The others go out for one row and come back
// whole, with the fault word. The second time, `from` holds the usual mark.
// RUN: %python -c "import json; \
// RUN:   size = {s['name']: s['elements'] for s in json.load(open('out/copy/kernel.json'))['symbols']}; \
// RUN:   words = 16 * size['from_data'] + 20 * (size['to_data'] + size['tiny_data']) + 1; \
// RUN:   assert [json.loads(line)['copied_bytes'] for line in open('report')] == [4 * words] * 2"
#include <stdio.h>

union { float value[4][4]; unsigned bits[4][4]; } in, out;
double tiny[4][4];

static void copy(float (*to)[4], float (*from)[4]) {
#pragma stencil
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      if (from[i][j] != 1) {
        to[i][j] = from[i][j];
        tiny[i][j] = 0;
      }
}

int main(void) {
  in.value[1][1] = 1, in.value[3][3] = 3, out.value[1][1] = 7;
  for (int turn = 0; turn < 2; turn++) {
    tiny[1][1] = tiny[2][2] = 1e-60;
    in.bits[2][2] = turn * 0x7fe5a3c1;
    copy(out.value, in.value);
    printf("%g %x %g %g %g\n", out.value[1][1], out.bits[2][2], tiny[1][1],
           tiny[2][2], out.value[3][3]);
  }
}
