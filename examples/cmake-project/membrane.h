#pragma once

#include <vector>

/// The square of the wave speed, in grid points a step.
constexpr float stiffness = 0.25f;

/// A square drum skin of `n` by `n` points, held at its rim.
struct Membrane {
  explicit Membrane(int n) : n(n), height(n * n), previous(n * n) {}
  void advance(int steps);

  int n;
  std::vector<float> height, previous;
};
