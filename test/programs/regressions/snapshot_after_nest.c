// An anti-dependence needs a snapshot, right after another nest.
// flags: --fp=strict
#include <math.h>
#include <stdio.h>

int main(void) {
  unsigned state = 1;
  static float a[4][4];
  for (int p = 0; p < 16; ++p)
    state = state * 1664525u + 1013904223u, ((float *)a)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static float b[4][4];
  for (int p = 0; p < 16; ++p)
    state = state * 1664525u + 1013904223u, ((float *)b)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static short c[4][4];
  for (int p = 0; p < 16; ++p)
    state = state * 1664525u + 1013904223u, ((short *)c)[p] = (short)((int)(state >> 22) - 512);
  static float d[4][4];
  for (int p = 0; p < 16; ++p)
    state = state * 1664525u + 1013904223u, ((float *)d)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static float e[4][4];
  for (int p = 0; p < 16; ++p)
    state = state * 1664525u + 1013904223u, ((float *)e)[p] = (float)(state >> 20) / 2048.0f - 1.0f;
  static const float weights[3] = {0.1f, -0.04f, 0.02f};
  float trace[5] = {0.5f, -0.75f, 1.0f, 0.25f, -0.5f};
  float alpha = 0.8f;
  int level = 5;
  int t = 0;
  int steps = 4;
  #pragma stencil name(snapshot_after_nest)
  for (t = 0; t < steps; ++t) {
    for (int i = 1; i < 3; ++i) {
      for (int j = 1; j < 3; ++j) {
        a[i][j] = (0.5f);
      }
    }
    for (int i = 1; i < 3; ++i) {
      for (int j = 1; j < 3; ++j) {
        a[i][j] = (0.500f * ((0.5f) + a[i][j + 1]));
      }
    }
  }
  printf("%.8e\n", alpha);
  printf("%d\n", level);
  printf("%d\n", t);
  printf("%d\n", steps);
  for (int p = 0; p < 5; ++p)
    printf("%.8e\n", trace[p]);
  for (int p = 0; p < 16; ++p)
    printf("%.8e\n", ((float *)a)[p]);
  for (int p = 0; p < 16; ++p)
    printf("%.8e\n", ((float *)b)[p]);
  for (int p = 0; p < 16; ++p)
    printf("%d\n", ((short *)c)[p]);
  for (int p = 0; p < 16; ++p)
    printf("%.8e\n", ((float *)d)[p]);
  for (int p = 0; p < 16; ++p)
    printf("%.8e\n", ((float *)e)[p]);
  return 0;
}
