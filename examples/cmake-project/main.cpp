#include "membrane.h"

#include <cstdio>

int main() {
  for (int n : {12, 20}) {
    Membrane skin(n);
    int centre = n / 2 * n + n / 2;
    skin.height[centre] = 1;
    skin.advance(15);
    std::printf("%d by %d: the centre is at %.3f\n", n, n, skin.height[centre]);
  }
}
