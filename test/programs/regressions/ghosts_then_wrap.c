// Ghost copies, then a sweep that wraps round the same array.
#include <math.h>
#include <stdio.h>

int main(void) {
  unsigned state = 1;
  static float a[4];
  for (int p = 0; p < 4; ++p)
    state = state * 1664525u + 1013904223u, ((float *)a)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static float b[4];
  for (int p = 0; p < 4; ++p)
    state = state * 1664525u + 1013904223u, ((float *)b)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static const float weights[3] = {0.1f, -0.04f, 0.02f};
  float trace[5] = {0.5f, -0.75f, 1.0f, 0.25f, -0.5f};
  float alpha = 0.8f;
  int level = 5;
  int t = 0;
  int steps = 2;
  #pragma stencil name(ghosts_then_wrap)
  for (t = 0; t < steps; ++t) {
    b[0] = b[1];
    b[3] = b[2];
    for (int i = 0; i < 3; ++i) {
      a[i] = b[((int)i - 1 + 4) % 4];
    }
  }
  printf("%.8e\n", alpha);
  printf("%d\n", level);
  printf("%d\n", t);
  printf("%d\n", steps);
  for (int p = 0; p < 5; ++p)
    printf("%.8e\n", trace[p]);
  for (int p = 0; p < 4; ++p)
    printf("%.8e\n", ((float *)a)[p]);
  for (int p = 0; p < 4; ++p)
    printf("%.8e\n", ((float *)b)[p]);
  return 0;
}
