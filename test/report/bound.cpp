// Each bound is worked out by hand for a column of 100. It is the same whatever
// code is printed.
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 | FileCheck %s
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 -O0 | FileCheck %s
// RUN: stencil-translate %s --report=text --distribute=0,1 --tile=1x1 --exchange=buffered \
// RUN:   | FileCheck %s

float a[8][8][100], b[8][8][100], c[8][8][100];

#define EACH_POINT                                                             \
  for (int i = 2; i < 6; ++i)                                                  \
    for (int j = 2; j < 6; ++j)                                                \
      for (int k = 0; k < 100; ++k)

// Three additions and one multiplication, however the source spells them.
// CHECK-LABEL: Kernel equal_weights
// CHECK: A step is the whole launch.
// CHECK: 500 (arithmetic 250, wavelets in 400, sends 100)
[[stencil::kernel]] void equal_weights(float w) {
  EACH_POINT b[i][j][k] = w * a[i - 1][j][k] + a[i + 1][j][k] * w -
                          w * (a[i][j - 1][k] + a[i][j + 1][k]);
}

// The centre's weights add up to 1, so both multiplications are fused.
// CHECK-LABEL: Kernel fused
// CHECK: (arithmetic 200, wavelets in 200, sends 100)
[[stencil::kernel]] void fused() {
  EACH_POINT b[i][j][k] = 3 * a[i][j][k] + 0.5f * a[i - 1][j][k] +
                          a[i - 2][j][k] / 4 - 2 * a[i][j][k];
}

// Only the lines that are read must come in.
// CHECK-LABEL: Kernel far
// CHECK: (arithmetic 100, wavelets in 200, sends 100)
[[stencil::kernel]] void far() {
  EACH_POINT b[i][j][k] = a[i][j - 2][k] + a[i][j][k] - a[i][j + 2][k];
}

// No step changes `c`, so its halo travels once.
// CHECK-LABEL: Kernel constant_field
// CHECK: (arithmetic 100, wavelets in 0, sends 0)
[[stencil::kernel]] void constant_field(int steps) {
  for (int t = 0; t < steps; ++t)
    EACH_POINT a[i][j][k] *= c[i + 1][j][k];
}

// A condition on an index is followed; what one on data guards is computed.
// CHECK-LABEL: Kernel conditions
// CHECK: (arithmetic 75, wavelets in 0,
[[stencil::kernel]] void conditions() {
  EACH_POINT if (k % 2 == 0) if (a[i][j][k] > 0) b[i][j][k] *= c[i][j][k];
}

// A sum counts the points that it reads.
// CHECK-LABEL: Kernel dot
// CHECK: points a step 1,600 (100 on the busiest PE)
// CHECK: (arithmetic 150, wavelets in 0,
[[stencil::kernel]] float dot() {
  float sum = 0;
  EACH_POINT sum += a[i][j][k] * b[i][j][k];
  return sum;
}

// Two divisions share one reciprocal.
// CHECK-LABEL: Kernel quotients
// CHECK: (arithmetic 750, wavelets in 0,
[[stencil::kernel]] void quotients() {
  EACH_POINT b[i][j][k] = 1 / a[i][j][k] + c[i][j][k] / a[i][j][k];
}

// Neighbouring points share a root, which costs 8.
// CHECK-LABEL: Kernel shared_root
// CHECK: (arithmetic 850,
[[stencil::kernel]] void shared_root() {
  EACH_POINT b[i][j][k] =
      __builtin_sqrtf(a[i + 1][j][k]) - __builtin_sqrtf(a[i][j][k]);
}

// These products pair different points, so both are needed.
// CHECK-LABEL: Kernel unshared_products
// CHECK: (arithmetic 250,
[[stencil::kernel]] void unshared_products() {
  EACH_POINT b[i][j][k] = a[i + 1][j][k] * c[i][j][k] - a[i][j][k] * c[i][j][k];
}

// No step changes the divisor, so its reciprocal is formed once in a launch.
// CHECK-LABEL: Kernel fixed_divisor
// CHECK: (arithmetic 100,
[[stencil::kernel]] void fixed_divisor(int steps) {
  for (int t = 0; t < steps; ++t)
    EACH_POINT a[i][j][k] /= 1 + c[i][j][k] * c[i][j][k];
}

// A row of three serves three points, so a box needs four additions.
// CHECK-LABEL: Kernel box
// CHECK: (arithmetic 200,
[[stencil::kernel]] void box() {
  EACH_POINT {
    float sum = 0;
    for (int x = -1; x <= 1; ++x)
      for (int y = -1; y <= 1; ++y)
        sum += a[i + x][j + y][k];
    b[i][j][k] = sum;
  }
}

// The second sum is a multiple of the first, and so is its square.
// CHECK-LABEL: Kernel multiples
// CHECK: (arithmetic 200,
[[stencil::kernel]] void multiples() {
  EACH_POINT {
    float up = a[i][j][k] - c[i][j][k], down = c[i][j][k] - a[i][j][k];
    b[i][j][k] = up * up;
    c[i][j][k] = down * down + up;
  }
}

// Only one of the sweeps runs.
// CHECK-LABEL: Kernel either
// CHECK: (arithmetic 150,
[[stencil::kernel]] void either(bool mode) {
  if (mode)
    EACH_POINT b[i][j][k] = a[i][j][k] * c[i][j][k];
  else
    EACH_POINT c[i][j][k] += a[i][j][k] * b[i][j][k];
}
