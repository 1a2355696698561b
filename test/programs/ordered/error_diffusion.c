// Dithering: each pixel is rounded, and adds its error to four pixels that are
// still to come.
#include <stdio.h>

enum { HEIGHT = 9, WIDTH = 14 };
static int image[HEIGHT][WIDTH];

int main(void) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      image[y][x] = (37 * y * y + 91 * x + 13 * x * y) % 256;
#pragma stencil
  for (int y = 0; y < HEIGHT - 1; y++)
    for (int x = 1; x < WIDTH - 1; x++) {
      int old = image[y][x], rounded = old < 128 ? 0 : 255;
      image[y][x] = rounded;
      int error = old - rounded;
      image[y][x + 1] += error * 7 / 16;
      image[y + 1][x - 1] += error * 3 / 16;
      image[y + 1][x] += error * 5 / 16;
      image[y + 1][x + 1] += error / 16;
    }
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      printf("%d\n", image[y][x]);
}
