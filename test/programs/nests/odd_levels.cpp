// Levels that are not those of a textbook V-cycle.
#include "fields.h"

static float a[24][20], b[24][20], c2[12][10], d2[12][10], c4[6][5], c3[8][20],
    r[24][20], thin[24][5], line[96], l2[48], l4[24], l8[12], wide[12][20];

static void periodic() {
  fill(a, b, c2, d2, c4);
#pragma stencil
  for (int t = 0; t < 2; ++t) {
    for (int i = 0; i < 12; ++i)
      for (int j = 0; j < 10; ++j)
        c2[i][j] = a[2 * i][2 * j] + a[(2 * i + 23) % 24][2 * j + 1];
    for (int i = 0; i < 12; ++i)
      for (int j = 0; j < 10; ++j)
        d2[i][j] = c2[(i + 1) % 12][j] - c2[i][(j + 9) % 10];
    for (int i = 0; i < 24; ++i)
      for (int j = 0; j < 20; ++j)
        a[i][j] += d2[(i + 1) / 2 % 12][j >> 1];
  }
  print(a, c2, d2);
}

static void skipLevel() {
  fill(a, b, c2, c4);
  float norm = 0;
#pragma stencil
  {
    for (int i = 0; i < 6; ++i)
      for (int j = 0; j < 5; ++j) {
        c4[i][j] = a[4 * i + 3][4 * j + 1] + c2[2 * i + 1][2 * j];
        norm += c4[i][j] * c4[i][j];
      }
    for (int i = 1; i < 23; ++i)
      for (int j = 0; j < 20; ++j)
        b[i][j] = c4[(i - 1) / 4][j / 4] + c4[2][j / 4] + c2[11 - i / 2][j / 2] +
                  (i % 2 ? 1 : 3) * c2[i / 2][7] + c4[5][4];
  }
  print(b, c4, norm);
}

static void twosAndThrees() {
  fill(a, c3, wide, thin);
#pragma stencil
  {
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < 20; ++j)
        c3[i][j] = a[3 * i][j] + a[3 * i + 2][j] + wide[3 * i / 2][j];
    for (int i = 0; i < 24; ++i)
      for (int j = 0; j < 20; ++j)
        a[i][j] = c3[i / 3][j] + wide[i / 2][j] * thin[i][j / 4];
  }
  print(a, c3);
}

static void sharedScratch() {
  fill(a, r, c2, c4);
#pragma stencil
  {
    for (int i = 1; i < 23; ++i)
      for (int j = 1; j < 19; ++j)
        r[i][j] = a[i - 1][j] + a[i][j + 1];
    for (int i = 1; i < 11; ++i)
      for (int j = 1; j < 9; ++j)
        c2[i][j] = r[2 * i][2 * j] + r[2 * i + 1][2 * j + 1];
    for (int i = 1; i < 11; ++i)
      for (int j = 1; j < 9; ++j)
        r[i][j] = c2[i - 1][j] + c2[i][j + 1];
    for (int i = 1; i < 5; ++i)
      for (int j = 1; j < 4; ++j)
        c4[i][j] = r[2 * i][2 * j] + r[2 * i + 1][2 * j + 1];
  }
  print(r, c2, c4);
}

static void coarseScratchAndPoints(int at) {
  fill(a, c2, d2);
  float top = 0;
#pragma stencil
  {
    for (int i = 0; i < 12; ++i) {
      float row[10];
      for (int j = 0; j < 10; ++j)
        row[j] = a[2 * i][2 * j] * c2[i][j];
      for (int j = 1; j < 10; ++j)
        d2[i][j] = row[j] - row[j - 1];
    }
    for (int i = 0; i < 11; ++i)
      for (int j = 0; j < 10; ++j)
        c2[i][j] = c2[i + 1][j] + d2[i][j];
    c2[at][3] += a[at][at];
    top = c2[11][9] + d2[at][at];
    for (int j = 0; j < 10; ++j)
      c2[11][j] = c2[1][j] - c2[10][j];
  }
  print(c2, d2, top);
}

static void alongLine() {
  fill(line, l2, l4, l8);
#pragma stencil
  {
    for (int i = 0; i < 48; ++i)
      l2[i] = line[2 * i] + line[2 * i + 1];
    for (int i = 0; i < 24; ++i)
      l4[i] = l2[2 * i] + l2[2 * i + 1];
    for (int i = 1; i < 12; ++i)
      l8[i] = l4[2 * i - 1] + l4[2 * i + 1];
    for (int i = 0; i < 22; ++i)
      l4[i] += l8[i / 2] - l8[i / 2 + 1];
    for (int i = 0; i < 96; ++i)
      line[i] += l4[i / 4] + l8[11];
  }
  print(line, l2, l4, l8);
}

int main() {
  periodic();
  skipLevel();
  twosAndThrees();
  sharedScratch();
  coarseScratchAndPoints(5);
  alongLine();
}
