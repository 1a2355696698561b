#include "membrane.h"

void Membrane::advance(int steps) {
#pragma stencil name(membrane)
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        int at = i * n + j;
        float pull = height[at - n] + height[at + n] + height[at - 1] +
                     height[at + 1] - 4 * height[at];
        previous[at] = 2 * height[at] - previous[at] + stiffness * pull;
      }
    height.swap(previous);
  }
}
