// A launch that cannot be right stops with the argument's name, and changes
// nothing.
// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: clang++ %t/arguments.host.cpp $(pkg-config --cflags --libs stencil-runtime) -o %t/run
// RUN: %t/run good | FileCheck %s --check-prefix=GOOD
// RUN: (set +x; for problem in size null overlap scalar short wide fault row plane; do \
// RUN:   not %t/run $problem || exit; done) 2>&1 | FileCheck %s
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static float out[36];

static void sweep(int n, const std::vector<float> &in, float *to,
                  const float &weight) {
#pragma stencil name(sweep) bind(n = 6)
  {
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++)
        to[i * n + j] = weight * in[(i - 1) * n + j];
  }
}

static float history[4], grid[6][6];

static void record(long steps) {
#pragma stencil name(record)
  for (long t = 0; t < steps; t++)
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        grid[i][j] += history[t] + 1;
}

using Plane = std::vector<std::vector<float>>;

[[stencil::kernel]] static void flatten(const std::vector<Plane> &box) {
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 6; j++)
      for (int k = 0; k < 4; k++)
        grid[i][j] += box[i][j][k] + 1;
}

int main(int, char **argv) {
  std::atexit([] { std::printf("left %g %g\n", out[20], grid[2][2]); });
  std::string problem = argv[1];
  std::vector<float> in(36, 1), few(12, 1);
  // GOOD: left 2 4
  if (problem == "good")
    sweep(6, in, out, 2), record(4);
  // CHECK:      arguments.cpp:17: error: kernel 'sweep': 'n' is 5, but the kernel was translated for 6
  // CHECK-NEXT: left 0 0
  if (problem == "size")
    sweep(5, in, out, 2);
  // CHECK-NEXT: 'to' is null
  // CHECK-NEXT: left 0 0
  if (problem == "null")
    sweep(6, in, nullptr, 2);
  // CHECK-NEXT: 'in' and 'to' overlap in memory, and the kernel writes 'to'
  // CHECK-NEXT: left 0 0
  if (problem == "overlap")
    sweep(6, in, in.data(), 2);
  // CHECK-NEXT: 'to' and 'weight' overlap
  // CHECK-NEXT: left 0 0
  if (problem == "scalar")
    sweep(6, in, out, out[20]);
  // CHECK-NEXT: 'in' has 12 elements, but the kernel reaches 30
  // CHECK-NEXT: left 0 0
  if (problem == "short")
    sweep(6, few, out, 2);
  // CHECK-NEXT: 'steps' is 4294967297, which does not fit the device's 32 bits
  // CHECK-NEXT: left 0 0
  if (problem == "wide")
    record(4294967297);
  // CHECK-NEXT: kernel 'record': {{.*}}'history'
  // CHECK-NEXT: left 0 0
  if (problem == "fault")
    record(5);
  std::vector<Plane> box(6, Plane(6, std::vector<float>(4)));
  // CHECK-NEXT: 'box[2][3]' has 3 elements, but the kernel reaches 4
  // CHECK-NEXT: left 0 0
  if (problem == "row")
    box[2][3].pop_back(), flatten(box);
  // CHECK-NEXT: 'box[4]' has 5 rows, but the kernel reaches 6
  // CHECK-NEXT: left 0 0
  if (problem == "plane")
    box[4].pop_back(), flatten(box);
}
