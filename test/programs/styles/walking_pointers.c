// Old-fashioned C with no `for` in its sweep, then loops whose counters are
// read afterwards.
#include <stdio.h>
#include <string.h>

#define ROWS 11
#define COLS 14

static float image[ROWS * COLS], work[ROWS * COLS];

int main(void) {
  for (int n = 0; n < ROWS * COLS; n++) {
    image[n] = (7 * n * n + n) % 61 / 30.0f - 1;
    work[n] = (3 * n * n + 5 * n) % 53 / 26.0f - 1;
  }

  int passes = 9, done = 0, stripe;
  unsigned column;
#pragma stencil name(walk)
  {
    // This loop moves its own bound.
    while (done++ < passes) {
      int row = 1;
      do {
        const float *in = image + row * COLS + 1, *end = in + COLS - 2;
        float *out = &work[row * COLS + 1];
        while (in != end) {
          *out++ = 0.3f * (in[-1] + in[1]) + 0.2f * (in[-COLS] + in[COLS]);
          ++in;
        }
      } while (++row < ROWS - 1);
      memcpy(image, work, sizeof image);
      passes -= 2;
    }
    for (stripe = 1; stripe < ROWS; stripe += 3)
      for (column = COLS; column-- > 2;)
        image[stripe * COLS + column] += 0.5f;
  }

  for (int n = 0; n < ROWS * COLS; n++)
    printf("%.9g\n", image[n]);
  printf("%d\n%d\n%d\n%u\n", passes, done, stripe, column);
  return 0;
}
