// RUN: stencil-translate %s --emit=stencil 2>&1 | FileCheck %s
#include <math.h>

int digits[8][8];

void count(double base) {
#pragma stencil
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      // CHECK: :[[@LINE+1]]:28: warning: this function is computed in float, so the integer
      digits[i][j] = (int)(log(digits[i][j]) / log(base));
}
