// Sums, shifts, and small products and quotients of 32 bits carry between their
// halves, and no loop over a column is left.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1
// RUN: not grep 'for (' %t/wide/pe.csl
// RUN: %compare --seeds=1 --exact %s --with="--distribute=0,1 --tile=1x1" --with="--target=wse2 --distribute=0,2 --tile=1x50"
#include <stdio.h>

static const unsigned values[] = {0,       1,          0x7fff,     0x8000,
                                  0xffff,  0x10000,    0x1234abcd, 0x7fffffff,
                                  0x18001, 0x80000000, 0xffff8000, 0xffffffff};
enum { VALUES = 12, N = VALUES * VALUES };

#define FORMULAS(F)                                                            \
  F(a + b) F(a - b) F(0x18000 - a) F(a + 0xffff) F(a + b + a - (a ^ b))        \
  F(a << 3) F(a << 16) F(a << 21) F(a >> 5) F(a >> 16) F(a >> 27)              \
  F((int)a >> 1) F((int)a >> 20) F((short)(a >> 9)) F(a * 10) F(a * 0x10081)   \
  F((unsigned short)a + b) F((short)a - b) F(a + b < a)                     \
  F((int)a / 4) F((int)a % 4) F((int)a / 0x20000) F((int)a % 0x20000) F(a / 8) \
  F(a % 0x40000) F((short)a / 2) F((short)a % 16) F((short)a / 0x8000)         \
  F((unsigned char)a == (unsigned char)b) F((a & 7) != (b & 0x7fff))           \
  F((signed char)a == -1)
#define COUNT(formula) +1

static unsigned as[2][2][N], bs[2][2][N], answers[FORMULAS(COUNT)][2][2][N];

int main(void) {
  for (int n = 0; n < 4 * N; n++) {
    as[n / N / 2][n / N % 2][n % N] = values[n % VALUES];
    bs[n / N / 2][n / N % 2][n % N] = values[n / VALUES % VALUES];
  }
#pragma stencil name(wide)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      for (int k = 0; k < N; k++) {
        unsigned a = as[i][j][k], b = bs[i][j][k];
        int row = 0;
#define STORE(formula) answers[row++][i][j][k] = formula;
        FORMULAS(STORE)
        as[i][j][k] = b - a;
      }
  for (int k = 0; k < N; k++) {
    for (int row = 0; row < FORMULAS(COUNT); row++)
      printf("%u ", answers[row][1][0][k]);
    printf("%u\n", as[0][1][k]);
  }
}
