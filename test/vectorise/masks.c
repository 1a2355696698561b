// Comparisons, choices and small integers give the same bits as C, and no loop
// over a column is left.
// RUN: stencil-translate %s -o %t --distribute=0,1 --tile=1x1 --fp=strict
// RUN: not grep 'for (' %t/floats/pe.csl %t/integers/pe.csl %t/branches/pe.csl
// RUN: %compare --seeds=1 --exact %s --with="--fp=strict --distribute=0,1 --tile=1x1" --with="--target=wse2 --distribute=0,2 --tile=1x50"
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

static const float floatValues[] = {0,     -0.0f,    1,         -1,  1e-45f, -1e-45f,
                                    3e38f, -3e38f,   INFINITY, -INFINITY, NAN, -NAN};
static const int intValues[] = {0,      1,     -1,      3,       200,     -128,
                                0x7fff, 0x8000, 0x10000, -0x8001, INT_MAX, INT_MIN};
enum { VALUES = 12, N = VALUES * VALUES };

#define FLOATS(F)                                                              \
  F(x < y) F(x <= y) F(x > y) F(x >= y) F(x == y) F(x != y) F(!(x < y))        \
  F(x < 0) F(x >= 0) F(0 < x) F(x == 1) F(x <= limit) F(x != x)                \
  F(x > -1 && (y < 1 || x == y))
#define INTEGERS(F)                                                            \
  F(a == b) F(a < b) F(a >= 3) F(a != 0) F((unsigned)a > (unsigned)b)          \
  F(s < t) F(s == t) F(c > d) F(c + d == 200) F(e < 0) F(flag) F(!flag && c)   \
  F((a & b) ^ 5) F(c * 3 - d) F((short)(s + t)) F(c >> 2 | e << 3) F(e >> 1)   \
  F(c < d ? s : a) F(e > s ? e : s) F((unsigned char)(c + d)) F((bool)(c & 4))
#define COUNT(test) +1

typedef float Floats[2][2][N];
static Floats xs, ys, chosen[FLOATS(COUNT)], converted, kept;
static int as[2][2][N], bs[2][2][N], answers[INTEGERS(COUNT)][2][2][N];
static short ss[2][2][N], ts[2][2][N];
static unsigned char cs[2][2][N], ds[2][2][N];
static signed char es[2][2][N];
static bool flags[2][2][N];

#define EACH                                                                   \
  for (int i = 0; i < 2; i++)                                                  \
    for (int j = 0; j < 2; j++)                                                \
      for (int k = 0; k < N; k++)
#define AT(array) array[i][j][k]

int main(int argc, char **argv) {
  EACH {
    AT(xs) = floatValues[k / VALUES], AT(ys) = floatValues[k % VALUES];
    AT(es) = AT(cs) = AT(ss) = AT(as) = intValues[k / VALUES];
    AT(ds) = AT(ts) = AT(bs) = intValues[k % VALUES];
    AT(flags) = k % 5 < 2, AT(kept) = k;
  }
  float limit = argc - 1;
  int count = 0;
#pragma stencil name(floats)
  EACH {
    float x = AT(xs), y = AT(ys);
    int n = 0;
#define CHOOSE(test) AT(chosen[n++]) = test ? AT(kept) : y;
    FLOATS(CHOOSE)
  }
#pragma stencil name(integers)
  EACH {
    int a = AT(as), b = AT(bs), s = AT(ss), t = AT(ts), c = AT(cs), d = AT(ds),
        e = AT(es), n = 0;
    bool flag = AT(flags);
#define STORE(value) AT(answers[n++]) = value;
    INTEGERS(STORE)
    AT(converted) = flag ? (float)a : (float)c;
  }
#pragma stencil name(branches)
  EACH {
    if (AT(xs) > AT(ys)) {
      AT(kept) = -AT(kept);
      count++;
      if (AT(cs))
        AT(ds) = AT(cs) + 1;
    } else if (AT(flags)) {
      AT(kept) = AT(xs) * 2;
      AT(flags) = AT(es) < 0;
    }
  }
  printf("%d\n", count);
  for (int i = 1, j = 1, k = 0; k < N; k++) {
    for (int n = 0; n < FLOATS(COUNT); n++)
      printf("%.9g ", AT(chosen[n]));
    for (int n = 0; n < INTEGERS(COUNT); n++)
      printf("%d ", AT(answers[n]));
    printf("%.9g %.9g %d %d\n", AT(converted), AT(kept), AT(ds), AT(flags));
  }
}
