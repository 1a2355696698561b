// Loops in many forms leave their counters as C does, also when they run for no
// iterations.
#include <stdio.h>

enum { NX = 8, NY = 11 };
static float a[NX][NY], b[NX][NY];

static void run(int low, int high) {
  int up, down, post, once, back, ahead, sum = 0;
  unsigned count = high > 0 ? high : 0, left;
#pragma stencil name(counters)
  {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        b[i][j] = a[i - 1][j] + a[i][j + 1];

    for (up = low; up < high; up += 3)
      sum += up;
    for (down = high; down >= low; down -= 4)
      sum += 2 * down;
    post = low;
    while (post++ < high)
      sum += 3 * post;
    once = low;
    do {
      sum += 5 * once;
      once += 2;
    } while (once < high);
    back = high;
    do
      sum += 7 * back;
    while (back-- > low);
    for (ahead = low; ahead + 2 < high; ++ahead)
      sum += 11 * ahead;
    for (left = count; left--;)
      sum += 13 * left;
    // The comparison is unsigned, so a negative start fails it at once.
    for (int k = low; k < count; k++)
      sum += 17;
  }
  printf("%d %d %d %d %d %d %u %d\n", up, down, post, once, back, ahead, left,
         sum);
}

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      a[i][j] = (13 * i * i + 7 * j * j + i * j) % 41 / 20.0f - 1;
  run(0, 10);
  run(3, 3);
  run(5, 2);
  run(-4, 7);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g\n", b[i][j]);
  return 0;
}
