// RUN: stencil-translate %s --emit=imported -- -std=c++20 > %t
// RUN: check-normalise %t n=9 m=11 steps=5 | FileCheck %s
// RUN: check-normalise %t n=9 m=11 steps=0 | FileCheck %s

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

constexpr int N = 9, M = 11;
using Grid = float[N][M];
#define KERNEL [[stencil::kernel]] void
#define INTERIOR for (int i = 1; i < N - 1; ++i) for (int j = 1; j < M - 1; ++j)

// CHECK: downward: a[9x11] b[9x11] for=2 same
KERNEL downward(Grid &a, Grid &b) {
  for (std::size_t i = N - 1; i-- > 1;)
    for (std::size_t j = M - 2; j < M; --j)
      b[i][j] = a[i - 1][j + 1];
}

// CHECK: unsigned_sizes: bind(n) bind(m) a[8x10] b[8x10] for=3{{.*}} same
KERNEL unsigned_sizes(const float *a, float *b, unsigned n, std::size_t m, long steps) {
  for (long t = 0; t != steps; ++t)
    for (unsigned i = 1; i <= n - 2; ++i)
      for (std::size_t j = 1; j + 1 < m; ++j)
        b[i * m + j] += a[(i - 1) * m + j] + a[i * m + j - 1] + float(t + i);
}

// CHECK: do_loops: a[9x11] b[9x11] for=2 same
KERNEL do_loops(Grid &a, Grid &b) {
  int i = 1;
  do {
    int j = M - 1;
    do
      b[i][j] = a[i - 1][j - 1];
    while (--j);
  } while (++i < N);
}

// CHECK: walking: a[9x10] b[8x10] for=2 same
KERNEL walking(const float *a, float *b) {
  const float *p = a + M + 1;
  float *q = b + M + 1;
  for (int i = 1; i < N - 1; ++i, p += 2, q += 2)
    for (const float *end = p + M - 2; p != end; ++p)
      *q++ = p[-1] + p[M];
}

// CHECK: running_index: a[9x11] b[9x11] for=2{{.*}} same
KERNEL running_index(const float *a, float *b) {
  int c = 0;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      if (i == 0 || j == 0) {
        ++c;
        continue;
      }
      b[c] = a[c - 1] + a[c - M];
      ++c;
    }
}

// CHECK: row_ranges: a[9x10] b[8x10] for=2 same
KERNEL row_ranges(const float *a, float *b) {
  for (int row = M; row < (N - 1) * M; row += M)
    for (int c = row + 1; c < row + M - 1; ++c)
      b[c] = a[c - 1] + a[c + M];
}

// CHECK: final_counters: a[9x11] for=3 same
KERNEL final_counters(Grid &a, int &i, int &j, int &t, int &done, int steps) {
  for (t = 0; t < steps; t += 2, ++done)
    for (i = 0; i < N; ++i)
      for (j = i % 2; j < M; j += 3)
        a[i][j] += 1;
}

// CHECK: shrinking_bound: a[9x11] for=2 while=1 same
KERNEL shrinking_bound(Grid &a, int &t, int steps) {
  for (t = 0; t < steps; ++t) {
    INTERIOR a[i][j] += 1;
    --steps;
  }
}

// CHECK: tiled: a[9x11] b[9x11] for=2 same
KERNEL tiled(Grid &a, Grid &b) {
  for (int ii = 1; ii < N - 1; ii += 4)
    for (int jj = 1; jj < M - 1; jj += 4)
      for (int i = ii; i < std::min(ii + 4, N - 1); ++i)
        for (int j = jj; j < jj + 4 && j < M - 1; ++j)
          b[i][j] = a[i - 1][j] + a[i][j + 1];
}

// CHECK: tiled_by_number: a[9x11] b[9x10] for=2 same
KERNEL tiled_by_number(const float *a, float *b) {
  for (int bi = 0; bi < 2; ++bi)
    for (int bj = 0; bj < 3; ++bj)
      for (int x = 0; x < 4; ++x)
        for (int y = 0; y < 3; ++y) {
          int c = (1 + bi * 4 + x) * M + 1 + bj * 3 + y;
          b[c] = a[c] + a[c - M] + a[c + 1];
        }
}

// CHECK: tiled_maximum: a[9x11] for=2 same
KERNEL tiled_maximum(Grid &a, float &most) {
  for (int jj = 0; jj < M; jj += 4)
    for (int i = 0; i < N; ++i)
      for (int j = jj; j < std::min(jj + 4, M); ++j)
        most = std::max(most, a[i][j]);
}

// CHECK: tiled_with_dependence: a[9x11] for=4 same
KERNEL tiled_with_dependence(Grid &a) {
  for (int jj = 0; jj < 8; jj += 4)
    for (int i = 1; i < N; ++i)
      for (int j = jj; j < jj + 4; ++j)
        a[i][j] += a[i - 1][j + 1];
}

// CHECK: collapsed: a[4x5x6] b[4x4x6] for=3{{.*}} same
KERNEL collapsed(const float *a, float *b) {
  for (int n = 0; n < 4 * 5 * 6; ++n) {
    int i = n / 30, j = n / 6 % 5, k = n % 6;
    if (i > 0 && j < 4 && k > 0)
      b[n] = a[n - 30] + a[n + 6] + a[n - 1];
  }
}

// CHECK: collapsed_interior: a[9x11] b[9x11] for=2 same
KERNEL collapsed_interior(Grid &a, Grid &b) {
  for (unsigned n = 0; n < (N - 2) * (M - 2); ++n) {
    unsigned row = n / (M - 2), i = row + 1, j = n - row * (M - 2) + 1;
    b[i][j] = a[i - 1][j] + a[i][j + 1];
  }
}

// CHECK: flat_interior: a[9x11] b[8x10] for=2{{.*}} same
KERNEL flat_interior(const float *a, float *b) {
  for (int c = M; c < (N - 1) * M; ++c)
    if (c % M != 0 && c % M != M - 1)
      b[c] = a[c] + a[c - 1] + a[c + 1] + a[c + M];
}

// CHECK: window: a[9x11] b[9x11] for=2{{.*}} same
KERNEL window(Grid &a, Grid &b) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      float sum = 0;
      for (int x = std::max(i - 1, 0); x <= std::min(i + 1, N - 1); ++x)
        for (int y = j - 1; y <= j + 1; ++y)
          if (y >= 0 && y < M)
            sum += a[x][y];
      b[i][j] = sum;
    }
}

// CHECK: axis_strides: a[9x11] b[8x10] for=2 same
KERNEL axis_strides(const float *a, float *b) {
  const int stride[2] = {M, 1};
  INTERIOR {
    float sum = 0;
    for (int d = 0; d < 2; ++d)
      for (int side = -1; side <= 1; side += 2)
        sum += a[i * M + j + side * stride[d]];
    b[i * M + j] = sum;
  }
}

// CHECK: prolongation: coarse[4x5] fine[9x11] for=2 same
KERNEL prolongation(float (&coarse)[4][5], Grid &fine) {
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 5; ++j)
      for (int x = 0; x < 2; ++x)
        for (int y = 0; y < 2; ++y)
          fine[2 * i + x][2 * j + y] += coarse[i][j];
}

constexpr float thickness[M] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
// CHECK: grid_and_time_tables: a[9x11] for=3 table=1 same
KERNEL grid_and_time_tables(Grid &a) {
  for (int t = 0; t < 4; ++t)
    INTERIOR a[i][j] = a[i][j] * thickness[j] + thickness[t];
}

// CHECK: short_components: a[9x11x2] for=3 same
KERNEL short_components(float (&a)[N][M][2]) {
  INTERIOR for (int c = 0; c < 2; ++c) a[i][j][c] *= 2;
}

// CHECK: stages: a[9x11] b[9x11] for=7 same
KERNEL stages(Grid &a, Grid &b, int steps) {
  const float weight[3] = {1.0f / 3, 0.5f, 1};
  for (int t = 0; t < steps; ++t)
    for (int s = 0; s < 3; ++s)
      INTERIOR b[i][j] += weight[s] * a[i][j - 1];
}

// CHECK: trailing_index: a[9x11] b[9x11] for=2{{.*}} same
KERNEL trailing_index(Grid &a, Grid &b) {
  for (int i = 0, before = N - 1; i < N; before = i++)
    for (int j = 0; j < M; ++j)
      b[i][j] = a[before][j];
}

// CHECK: search_column: a[9x11] top[9] for=2{{.*}} same
KERNEL search_column(Grid &a, int (&top)[N]) {
  for (int i = 0; i < N; ++i) {
    int j = 0;
    while (j < M && a[i][j] < 0.5f)
      ++j;
    top[i] = j;
  }
}

// CHECK: break_column: a[9x11] for=2{{.*}} same
KERNEL break_column(Grid &a) {
  for (int i = 0; i < N; ++i)
    for (int j = 1; j < M; ++j) {
      if (a[i][j] > 0.5f)
        break;
      a[i][j] += a[i][j - 1];
    }
}

// CHECK: break_time: u[2x9x11] history[8] for=2 while=1{{.*}} same
KERNEL break_time(float (&u)[2][N][M], float (&history)[8], int &t, int steps) {
  int now = 0;
  for (t = 0; t < steps; ++t) {
    float change = 0;
    INTERIOR {
      u[1 - now][i][j] = 0.3f * u[now][i - 1][j];
      change = std::fmax(change, u[1 - now][i][j]);
    }
    history[t] = change;
    if (change < 0.05f)
      break;
    now = 1 - now;
  }
}

// CHECK: long_iterations: a[9x11] for=2 while=1{{.*}} same
KERNEL long_iterations(Grid &a, long &count, long steps) {
  float error = 1;
  while (error > 0.1f && count < steps + 2) {
    INTERIOR a[i][j] *= 0.5f;
    error *= 0.5f;
    ++count;
  }
}

// CHECK: run_time_stride: a[9x11] for=2 while=1 same
KERNEL run_time_stride(Grid &a, int every, int steps) {
  for (int t = 0; t < steps; t += every)
    INTERIOR a[i][j] += t;
}

// CHECK: scratch_column: a[9x11] for=3 local=1 same
KERNEL scratch_column(Grid &a) {
  float line[M];
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j < M; ++j)
      line[j] = 2 * a[i][j];
    for (int j = 1; j < M; ++j)
      a[i][j] = line[j - 1];
  }
}
