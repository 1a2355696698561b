// A window too long to unroll, on an axis too long to copy to every PE.
// flags: --tile=700
#include <stdio.h>

int a[14000], b[14000];

int main(void) {
  for (int i = 0; i < 14000; ++i)
    a[i] = i * i % 101;
#pragma stencil
  for (int i = 70; i < 14000 - 70; ++i) {
    int sum = 0;
    for (int d = -70; d <= 70; ++d)
      sum += d * a[i + d];
    b[i] = sum;
  }
  for (int i = 0; i < 14000; i += 97)
    printf("%d\n", b[i]);
}
