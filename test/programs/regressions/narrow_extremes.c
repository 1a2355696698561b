// C compares narrow integers as `int`s, and narrows the choice again.
#include <stdio.h>

int m[6][7];

int main(void) {
  for (int p = 0; p < 6 * 7; ++p)
    ((int *)m)[p] = p * 37 % 203 - 100;
  signed char most = -100;
  unsigned char brightest = 130, darkest = 200;
#pragma stencil
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 7; ++j) {
      signed char s = m[i][j] * 2;
      unsigned char u = m[i][j];
      most = s > most ? s : most;
      brightest = u > brightest ? u : brightest;
      darkest = darkest < u ? darkest : u;
    }
  printf("%d %d %d\n", most, brightest, darkest);
}
