// Attributes, labels and flags that change what a region computes.
// RUN: %compare %s --seeds=1 --exact --with=--fabric=2x2 --cflags='-fwrapv -funsigned-char -fshort-enums -fopenmp-simd'
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 6, M = 7 };
#define GRID                                                                   \
  for (int i = 0; i < N; i++)                                                  \
    for (int j = 0; j < M; j++)

int a[N][M], big[N][M], picked[N][M], wrapped[N][M], laid[N][M];
int trail;
char letter = (char)200;
enum { kSmall, kLarge = 200 } size = kLarge;

static void leave(int *mark) { trail = trail * 3 % 1000 + *mark; }
static void release(void *pointer) { free(*(void **)pointer); }

static int cleaned(int t) {
  __attribute__((cleanup(leave))) int outer = 1, plain = 0;
  if (t == 1)
    return trail;
  __attribute__((cleanup(leave))) int inner = 2;
  inner += t;
  return plain + trail;
}

struct __attribute__((aligned(16))) Padded {
  int x, y, z;
};
static const struct Padded padded[3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
struct __attribute__((packed)) Packed {
  char tag;
  int value;
} packed[N][M];
typedef int Half __attribute__((mode(HI)));

static int old_style(narrow, real)
unsigned char narrow;
float real;
{
  real *= __builtin_complex(3.0f, 1.0f);
  return narrow + real;
}

static int table[3] = {1, 2, 3};
extern int same_table[3] __attribute__((alias("table")));

int main(void) {
  GRID {
    a[i][j] = (i * 7 + j * 3 + i * j) % 11 - 5;
    big[i][j] = INT_MAX - i - j;
    packed[i][j] = (struct Packed){i, j * 1000};
  }
  same_table[1] = 7;
  int kept = 3, lost = 4, extent = 7;

#pragma stencil
  {
    for (int t = 0; t < 5; t++) {
      __attribute__((cleanup(leave))) int k = t + 1;
      __attribute__((cleanup(release))) int *scratch = malloc(sizeof(int));
      *scratch = cleaned(t);
      if (t == 2)
        continue;
      if (t == 3)
        break;
      GRID a[i][j] += k + *scratch % 2;
    }

    GRID switch (a[i][j] & 7) {
      int hoisted;
    case 0: {
      picked[i][j] = 10;
      break;
    case 1:
      picked[i][j] = 20;
    }
      __attribute__((fallthrough));
    case 2:;
      int later;
      later = 1;
      picked[i][j] += later;
      if (i > 2) {
        picked[i][j] += 100;
      case 3:
        picked[i][j] += 200;
      } else {
      default:
        picked[i][j] += 400;
      }
      break;
    case 4:
      later = hoisted = j;
      picked[i][j] = later + hoisted;
    }

    GRID wrapped[i][j] = (big[i][j] + 3 < big[i][j]) +
                         2 * (big[i][j] * 2 / 2 != big[i][j]) +
                         4 * (i * 1000000000 < 0) + 8 * (-big[i][j] - 3 > 0);

    GRID laid[i][j] = padded[(a[i][j] & 1) + 1].y + packed[i][j].value +
                      packed[i][j].tag + (Half)(j * 20000) + letter + size +
                      table[1] + old_style(j * 100, 0.5f * i);

    (void)(int (*)[extent++])a;
    int (*rows)[extent - 1] = a;
    __typeof__(rows[extent++ - 8]) *same = rows;
    lost += ({
      __attribute__((cleanup(leave))) int mark = 9;
      trail;
    });

    // This flag obeys `simd`, and no other directive.
#pragma omp simd private(kept)
    for (int i = 0; i < 4; i++)
      kept = i + 10;
#pragma omp parallel firstprivate(lost)
    lost = 5;
  }

  printf("%d %d %d %d\n", trail, kept, lost, extent);
  GRID printf("%d %d %d %d\n", a[i][j], picked[i][j], wrapped[i][j],
              laid[i][j]);
}
