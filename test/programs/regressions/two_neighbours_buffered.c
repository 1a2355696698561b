// A buffered exchange with two of the four neighbours.
// flags: --exchange=buffered --distribute=0,1
#include <math.h>
#include <stdio.h>

int main(void) {
  unsigned state = 1;
  static float a[4][4][4];
  for (int p = 0; p < 64; ++p)
    state = state * 1664525u + 1013904223u, ((float *)a)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static float b[4][4][4];
  for (int p = 0; p < 64; ++p)
    state = state * 1664525u + 1013904223u, ((float *)b)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static const float weights[3] = {0.1f, -0.04f, 0.02f};
  float trace[5] = {0.5f, -0.75f, 1.0f, 0.25f, -0.5f};
  float alpha = 0.8f;
  int level = 5;
  int t = 0;
  int steps = 2;
  #pragma stencil name(two_neighbours_buffered)
  for (t = 0; t < steps; ++t) {
    for (int i = 1; i < 3; ++i) {
      for (int j = 1; j < 3; ++j) {
        for (int k = 1; k < 3; ++k) {
          a[i][j][k] = (0.5f * ((0.5f * ((0.5f * (b[i][j - 1][k] + b[i - 1][j][k])) + (0.5f))) + (0.5f)));
        }
      }
    }
  }
  printf("%.8e\n", alpha);
  printf("%d\n", level);
  printf("%d\n", t);
  printf("%d\n", steps);
  for (int p = 0; p < 5; ++p)
    printf("%.8e\n", trace[p]);
  for (int p = 0; p < 64; ++p)
    printf("%.8e\n", ((float *)a)[p]);
  for (int p = 0; p < 64; ++p)
    printf("%.8e\n", ((float *)b)[p]);
  return 0;
}
