// A face's array is brought up to date before each stop. A check for an error
// is taken never to stop, so a step is not charged for that.
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK: cycles a step{{ +1?[0-9][0-9]$}}
#include <stdlib.h>

float e[700][4][16], west[4][16];

void absorb(float weight) {
#pragma stencil
  for (int t = 0; t < 100; t++) {
    for (int i = 1; i < 700; i++)
      for (int j = 0; j < 4; j++)
        for (int k = 0; k < 16; k++)
          e[i][j][k] *= weight;
    if (weight == 0)
      exit(1);
    for (int j = 0; j < 4; j++)
      for (int k = 0; k < 16; k++) {
        e[0][j][k] += west[j][k];
        west[j][k] = e[1][j][k];
      }
  }
}
