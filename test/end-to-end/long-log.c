// More output than the log holds, in records of two lengths that cross pages.
// RUN: %compare %s --with='--distribute=0,1 --tile=1x1' --with='--fabric=1x1 -O0'
// RUN: rm -rf %t && stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: clang %t/long-log.host.c $(pkg-config --cflags --libs stencil-runtime) -o %t/run
// RUN: STENCIL_REPORT=%t/report %t/run | count 8000
// RUN: FileCheck %s < %t/report
// CHECK: "stops":1,"stop_bytes":0}
#include <stdio.h>

static int u[4][3];

int main(void) {
#pragma stencil
  for (int step = 0; step < 6000; step++) {
    int sum = 0;
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 3; j++)
        sum += u[i][j] += i - j;
    printf("%d %d\n", step, sum);
    if (step % 3 == 0)
      printf("%d %d %d %d\n", step, sum, step / 3, -sum);
  }
}
