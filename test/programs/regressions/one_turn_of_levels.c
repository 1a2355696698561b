// In three steps `t % 3` is `t`, but the first axis still holds time levels.
// flags: --distribute=0,1 --tile=1x1
#include <stdio.h>

float u[3][6][5];

int main(void) {
  u[0][2][2] = 8;
#pragma stencil
  for (int t = 0; t < 3; ++t)
    for (int i = 1; i < 5; ++i)
      for (int j = 1; j < 4; ++j)
        u[(t + 1) % 3][i][j] = u[t % 3][i - 1][j] + 0.5f * u[t % 3][i][j + 1];
  for (int p = 0; p < 3 * 6 * 5; ++p)
    printf("%g\n", ((float *)u)[p]);
}
