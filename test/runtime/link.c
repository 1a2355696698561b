// What crosses the link, and how often a kernel is loaded, is the same on the
// simulator and through the SDK. `large` has 1 MiB, so it goes column-major.
// RUN: rm -rf %t && mkdir %t && cd %t && export XDG_CACHE_HOME=%t/cache
// RUN: stencil-translate %s -o out --fabric=12x10 --distribute=0,1
// RUN: clang out/link.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: STENCIL_REPORT=sim ./a.out 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: STENCIL_REPORT=sdk STENCIL_DEVICE=sdk csl-sim exec -- ./a.out 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning
// RUN: FileCheck %s --check-prefix=REPORT < sim
// RUN: diff <(grep -o 'copied.*' sim) <(grep -o 'copied.*' sdk)
// CHECK: 0 wrong
//
// Both ways, 4 bytes for each of 12 x 10 x 2200 points, and a little padding.
// REPORT:      "ramp",{{.*}}"copied_bytes":211{{[2-9][0-9][0-9][0-9]}},"loads":1,
// REPORT-NEXT: "ramp",{{.*}}"copied_bytes":211{{[2-9][0-9][0-9][0-9]}},"loads":0,
//
// RUN: ./a.out alternate 2>&1 | FileCheck %s --check-prefix=TURNS --implicit-check-not=warning
// TURNS: link.c:{{[0-9]+}}: warning: kernel 'halve' keeps taking turns with 'raise'{{.*}}; put one '#pragma stencil' on the loop that runs both
#include <stdio.h>

#define EACH(n) for (int i = 0; i < 12; i++) for (int j = 0; j < 10; j++) for (int k = 0; k < n; k++)
static float large[12][10][2200], small[12][10][1];

static void ramp(float gain) {
#pragma stencil
  EACH(2200) large[i][j][k] += gain * (i + 20 * j);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    for (int turn = 0; turn < 5; turn++) {
#pragma stencil name(raise)
      EACH(1) small[i][j][k] += 1;
#pragma stencil name(halve)
      EACH(1) small[i][j][k] /= 2;
    }
    return small[3][3][0] != 31 / 32.0f;
  }
  int wrong = 0;
  EACH(2200) large[i][j][k] = 1000 * k + i;
  for (int gain = 1; gain <= 2; gain++)
    ramp(gain);
  EACH(2200) wrong += large[i][j][k] != 1000 * k + i + 3 * (i + 20 * j);
  printf("%d wrong\n", wrong);
}
