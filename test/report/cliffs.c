// What is far slower than it need be gets a warning at the line that costs most.
// Each remedy is then applied.
// RUN: stencil-translate %s -o %t --tile=1x1 --distribute=0,1 --fp=strict -- -DSUM 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SUM
// RUN: stencil-translate %s -o %t --tile=1x1 --distribute=0,1 -- -DSUM 2>&1 | count 0
// RUN: stencil-translate %s -o %t --distribute=0,1 -- -DIDLE 2>&1 | FileCheck %s --check-prefix=IDLE
// RUN: stencil-translate %s -o %t -- -DIDLE 2>&1 | count 0

// A recurrence is slow by its nature.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 -- -DRECURRENCE 2>&1 | count 0

// RUN: stencil-translate %s -o %t --distribute=0,1 -- -DIDLE -w 2>&1 | count 0
// RUN: stencil-translate %s -o %t --distribute=0,1 -- -DIDLE -Werror

// Whoever asks for the general path knows that it is slow.
// RUN: stencil-translate %s -o %t -O0 --fp=strict -- -DSUM 2>&1 | count 0

#ifdef IDLE
float a[4][4][3000], b[4][4][3000];
#else
float a[8][8][1000], b[8][8][1000];
#endif
#define COUNT(array) (int)(sizeof array / sizeof array[0])

void run(float w, int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < COUNT(a); i++)
      for (int j = 0; j < COUNT(a[0]); j++)
        for (int k = 1; k < COUNT(a[0][0]); k++) {
#if defined(SUM)
          // SUM: cliffs.c:[[@LINE+2]]:{{.*}} warning: a step is predicted to take
          // SUM: note: use --fp=fast
          b[i][j][0] += a[i][j][k];
#elif defined(RECURRENCE)
          b[i][j][k] = w * b[i][j][k - 1] + a[i][j][k];
#else
          // IDLE: cliffs.c:[[@LINE+2]]:{{.*}} uses 16 PEs, where its grid could use
          // IDLE: note: leave out --distribute
          b[i][j][k] += w * a[i][j][k];
#endif
        }
}
