// RUN: stencil-translate %s --emit=imported -- -std=c++20 > %t
// RUN: check-normalise %t nx=6 ny=7 nz=5 pitch=12 sx=2 sy=4 at=17 | FileCheck %s

#include <algorithm>
#include <cstring>
#include <utility>

constexpr int N = 8, M = 10, L = 6;
#define KERNEL [[stencil::kernel]] void
#define INTERIOR for (int i = 1; i < N - 1; ++i) for (int j = 1; j < M - 1; ++j)
#define ALL for (int i = 0; i < N; ++i) for (int j = 0; j < M; ++j)

// CHECK: padded: bind(nx) bind(ny) bind(pitch) a[5x7] b[5x6] for=2 same
KERNEL padded(const float *a, float *b, int nx, int ny, int pitch) {
  for (int i = 1; i < nx - 1; ++i)
    for (int j = 1; j < ny - 1; ++j)
      b[i * pitch + j] = a[(i - 1) * pitch + j] + a[i * pitch + j + 1];
}

// CHECK: padded_planes: a[8x10x5] b[8x10x6] for=3 same
KERNEL padded_planes(const float *a, float *b) {
  ALL for (int k = 1; k < L; ++k)
    b[i * 77 + j * 7 + k] = a[i * 77 + j * 7 + k - 1];
}

// CHECK: interior_pointer: a[9x12] b[8x10] for=2 same
KERNEL interior_pointer(const float *a, float *b) {
  const int s = M + 2;
  ALL b[i * s + j] = a[i * s + j - 1] + a[i * s + j + 1] + a[(i - 1) * s + j];
}

// CHECK: lower_bounds: a[7x8] b[6x6] for=2 same
KERNEL lower_bounds(const float *a, float *b) {
  for (int i = -2; i <= 3; ++i)
    for (int j = 100; j <= 105; ++j)
      b[(i + 2) * 6 + (j - 100)] = a[(i + 3) * 8 + (j - 99) + 1];
}

struct Cell { float h, u, v; };
// CHECK: structs: a[8x10x3] b[7x9x3] for=2 same
KERNEL structs(const Cell *a, Cell *b) {
  INTERIOR {
    b[i * M + j].h = a[i * M + j - 1].u + a[(i + 1) * M + j].v;
    b[i * M + j].v = a[i * M + j + 1].h;
  }
}

// CHECK: one_member: a[7x10] b[7x10] for=2 same
KERNEL one_member(const Cell (*a)[M], float (*b)[M]) {
  INTERIOR b[i][j] = a[i - 1][j].u + a[i][j + 1].u;
}

// CHECK: fields: s[3x8x9] for=2 same
KERNEL fields(float *s) {
  INTERIOR s[2 * N * M + i * M + j] = s[i * M + j - 1] + s[N * M + (i + 1) * M + j];
}

// CHECK: row_fields: s[8x3x9] for=2 same
KERNEL row_fields(float *s) {
  INTERIOR s[(i * 3 + 2) * M + j] = s[i * 3 * M + j - 1] + s[((i + 1) * 3 + 1) * M + j];
}

constexpr int ex[5] = {0, 1, 0, -1, 0}, ey[5] = {0, 0, 1, 0, -1};
// CHECK: lattice: f[5x8x10] g[5x8x10] for=11 same
KERNEL lattice(float *f, float *g, int steps) {
  for (int t = 0; t < steps; ++t) {
    for (int q = 0; q < 5; ++q)
      INTERIOR g[(q * N + i) * M + j] = f[(q * N + i - ey[q]) * M + j - ex[q]];
    std::swap(f, g);
  }
}

// CHECK: restriction: fine[8x8] coarse[4x4] for=4 same
KERNEL restriction(float *fine, float *coarse) {
  for (int i = 1; i < 8; ++i)
    for (int j = 1; j < 8; ++j)
      fine[i * 9 + j] *= 0.5f;
  for (int i = 1; i < 4; ++i)
    for (int j = 1; j < 4; ++j)
      coarse[i * 5 + j] = fine[2 * i * 9 + 2 * j - 1] + fine[(2 * i + 1) * 9 + 2 * j];
}

// CHECK: diagonals: a[8x8] for=3 same
KERNEL diagonals(float *a) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      a[i * N + j] *= 2;
  for (int i = 0; i < N; ++i)
    a[i * (N + 1)] += a[(i + 1) * (N - 1)];
}

// CHECK: copy_back: old[8x10] a[8x10] b[8x10] for=8{{.*}} same
KERNEL copy_back(float *a, float *b, float *old) {
  std::memcpy(old, a, sizeof(float) * N * M);
  std::fill(b + 3, b + N * M - 4, 0.0f);
  INTERIOR b[i * M + j] = a[i * M + j - 1] + a[(i + 1) * M + j];
  std::copy(b, b + N * M, a);
}

// CHECK: copy_volume: a[8x10x6] b[8x10x6] for=9{{.*}} same
KERNEL copy_volume(float (&a)[N][M][L], float (&b)[N][M][L]) {
  ALL for (int k = 1; k < L; ++k) b[i][j][k] = a[i][j][k - 1];
  std::memcpy(a, b, sizeof a);
  for (int n = N * M * L - 1; n >= 7; --n)
    (&b[0][0][0])[n] *= 2;
}

// CHECK: run_off_rows: a[81] b[80] for=1 same
KERNEL run_off_rows(const float *a, float *b) {
  ALL b[i * M + j] = a[i * M + j] + a[i * M + j + 1];
}

// CHECK: guarded_edges: a[8x10] b[8x10] for=2{{.*}} same
KERNEL guarded_edges(const float *a, float *b) {
  ALL {
    int c = i * M + j;
    int w = j == 0 ? c : c - 1, s = i == N - 1 ? c : c + M;
    b[c] = a[w] + a[s] + (j < M - 1 ? a[c + 1] : 0);
  }
}

// CHECK: upwind: a[8x10] v[7x9] b[7x9] for=2{{.*}} same
KERNEL upwind(const float *a, const float *v, float *b) {
  INTERIOR b[i * M + j] = a[(i + (v[i * M + j] > 0 ? -1 : 1)) * M + j + (v[i * M + j] < 0.5f)];
}

// CHECK: wrapped: a[8x10] b[8x10] for=2 same
KERNEL wrapped(const float *a, float *b) {
  ALL b[i * M + j] = a[(i + 1) % N * M + j] + a[i * M + (j + M - 1) % M] + a[std::max(i - 1, 0) * M + j];
}

// CHECK: halves: u[2x8x9] for=3 same
KERNEL halves(float *u, int steps) {
  float *now = u, *next = u + N * M;
  for (int t = 0; t < steps; ++t) {
    INTERIOR next[i * M + j] = now[i * M + j - 1] + now[(i + 1) * M + j];
    std::swap(now, next);
  }
}

// CHECK: rotating: u[3x8x10] for=3 same
KERNEL rotating(float (*u)[N][M], int steps) {
  int old = 0, now = 1, next = 2;
  for (int t = 0; t < steps; ++t) {
    INTERIOR u[next][i][j] = u[now][i - 1][j] - u[old][i][j];
    int spare = old;
    old = now, now = next, next = spare;
  }
}

// CHECK: pointer_array: a[7x9] b[7x9] for=3 same
KERNEL pointer_array(float *a, float *b, int steps) {
  float *level[2] = {a, b};
  for (int t = 0; t < steps; ++t)
    INTERIOR level[(t + 1) % 2][i * M + j] = level[t % 2][i * M + j - 1];
}

// CHECK: compared: a[8x10] b[8x10] for=5{{.*}} same
KERNEL compared(float *a, float *b, int steps) {
  float *in = a, *out = b;
  for (int t = 0; t < steps; ++t) {
    INTERIOR out[i * M + j] = in[i * M + j - 1];
    std::swap(in, out);
  }
  if (in != a)
    ALL a[i * M + j] = in[i * M + j];
}

// CHECK: point_source: u[8x10] wave[9] for=3{{.*}} same
KERNEL point_source(float *u, float (&wave)[9], int sx, int sy, int at, int steps) {
  for (int t = 0; t < steps; ++t) {
    ALL u[i * M + j] *= 0.5f;
    u[sx * M + sy] += wave[t];
    u[at] -= 1;
  }
}

// CHECK: source_list: u[8x10] trace[5x4] for=3{{.*}} same
KERNEL source_list(float (&u)[N][M], const int (&x)[4], const int (&y)[4], float (&trace)[5][4], int steps) {
  for (int t = 0; t < steps; ++t) {
    ALL u[i][j] *= 0.5f;
    for (int s = 0; s < 4; ++s)
      trace[t][s] = u[x[s]][y[s]];
  }
}

// CHECK: unsized_series: bind(steps) u[8x10] wave[3] for=3 same
KERNEL unsized_series(float (&u)[N][M], const float *wave, int steps) {
  for (int t = 0; t < steps; ++t) {
    ALL u[i][j] *= 0.5f;
    u[2][3] += wave[t];
  }
}

// CHECK: local_grid: a[8x10] for=4 local=1 same
KERNEL local_grid(float *a) {
  float flux[N * M];
  ALL flux[i * M + j] = 2 * a[i * M + j];
  INTERIOR a[i * M + j] = flux[(i - 1) * M + j] - flux[i * M + j + 1];
}

static float roomy[100][120];
// CHECK: mostly_unused: roomy[7x9] for=2 same
KERNEL mostly_unused() {
  INTERIOR roomy[i][j] *= 2;
}

// CHECK: ghosts: a[8x10] for=4 same
KERNEL ghosts(float *a) {
  for (int j = 0; j < M; ++j)
    a[j] = a[(N - 2) * M + j];
  for (int p = 0; p < N * M; p += M)
    a[p] = a[p + M - 2];
  INTERIOR a[i * M + j] *= 2;
}
