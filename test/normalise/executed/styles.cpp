// RUN: stencil-translate %s --emit=imported -- -std=c++20 > %t
// RUN: check-normalise %t n=9 m=11 steps=5 lo=1 | FileCheck %s

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

constexpr int N = 9, M = 11;
using Grid = float[N][M];
#define KERNEL [[stencil::kernel]] void
#define INTERIOR                                                                                   \
  for (int i = 1; i < N - 1; ++i)                                                                  \
    for (int j = 1; j < M - 1; ++j)
#define ALL                                                                                        \
  for (int i = 0; i < N; ++i)                                                                      \
    for (int j = 0; j < M; ++j)

// CHECK: generated_levels: bind(n) bind(m) u_vec[3x11x13] for=3{{.*}} same
KERNEL generated_levels(float *u_vec, int n, int m, int lo, int steps) {
  auto u = (float (*)[n + 2][m + 2]) u_vec;
  for (int time = lo, t0 = time % 3, t1 = (time + 2) % 3, t2 = (time + 1) % 3; time <= steps;
       time += 1, t0 = time % 3, t1 = (time + 2) % 3, t2 = (time + 1) % 3)
    for (int x = 0; x <= n - 1; x++)
      for (int y = 0; y <= m - 1; y++)
        u[t2][x + 1][y + 1] = u[t0][x][y + 1] + u[t0][x + 1][y + 2] - u[t1][x + 1][y + 1];
}

// CHECK: blocked_star: bind(n) bind(m) next[8x9x7] prev[10x11x9] coeff[3] for=3 same
KERNEL blocked_star(float *next, float *prev, const float *coeff, size_t n, size_t m) {
  size_t n3 = 10, dim = n * m;
  for (size_t bz = 2; bz < n3 - 2; bz += 4)
    for (size_t by = 2; by < m - 2; by += 4)
      for (size_t bx = 2; bx < n - 2; bx += 3) {
        size_t ze = std::min(bz + 4, n3 - 2), ye = std::min(by + 4, m - 2),
               xe = std::min<size_t>(3, n - 2 - bx);
        for (size_t z = bz; z < ze; z++)
          for (size_t y = by; y < ye; y++) {
            float *pn = next + z * dim + y * n + bx, *pp = prev + z * dim + y * n + bx;
            for (size_t x = 0; x < xe; x++) {
              float v = pp[x] * coeff[0];
              for (size_t r = 1; r <= 2; r++)
                v += coeff[r] * (pp[x + r] + pp[x - r] + pp[x + r * n] + pp[x - r * n] +
                                 pp[x + r * dim] + pp[x - r * dim]);
              pn[x] = 2 * pp[x] - pn[x] + v;
            }
          }
      }
}

// CHECK: packed_state: bind(m) bind(n) state[4x13x13] flux[3x11x10] for=5 local=1 same
KERNEL packed_state(float *state, float *flux, int n, int m) {
  const int hs = 2;
  for (int k = 0; k < m; k++)
    for (int i = 0; i < n + 1; i++) {
      float stencil[4], vals[4];
      for (int ll = 0; ll < 4; ll++) {
        for (int s = 0; s < 4; s++)
          stencil[s] = state[ll * (m + 2 * hs) * (n + 2 * hs) + (k + hs) * (n + 2 * hs) + i + s];
        vals[ll] = -stencil[0] / 12 + 7 * stencil[1] / 12 + 7 * stencil[2] / 12 - stencil[3] / 12;
      }
      flux[0 * (m + 1) * (n + 1) + k * (n + 1) + i] = vals[0] * vals[1];
      flux[1 * (m + 1) * (n + 1) + k * (n + 1) + i] = vals[2] * vals[1];
      flux[2 * (m + 1) * (n + 1) + k * (n + 1) + i] = vals[3] * vals[1];
    }
  for (int ll = 0; ll < 3; ll++)
    for (int k = 0; k < m; k++) {
      state[ll * (m + 2 * hs) * (n + 2 * hs) + (k + hs) * (n + 2 * hs) + 0] =
          state[ll * (m + 2 * hs) * (n + 2 * hs) + (k + hs) * (n + 2 * hs) + n];
      state[ll * (m + 2 * hs) * (n + 2 * hs) + (k + hs) * (n + 2 * hs) + n + hs + 1] =
          state[ll * (m + 2 * hs) * (n + 2 * hs) + (k + hs) * (n + 2 * hs) + hs + 1];
    }
}

// CHECK: donor_cell: f[8x10] d[8x11] o[8x10] for=2{{.*}} same
KERNEL donor_cell(const float *f, const float *d, float *o) {
  for (int k = 1; k < N - 1; k++)
    for (int j = 2; j < M - 1; j++) {
      int up, donor, down;
      if (f[k * M + j] > 0) {
        up = j - 2;
        donor = j - 1;
        down = j;
      } else {
        up = std::min(j + 1, M - 1);
        donor = j;
        down = j - 1;
      }
      o[k * M + j] = d[k * M + donor] - d[k * M + up] + d[k * M + down];
    }
}

// CHECK: xor_colours: rhs[5x5x7] x[5x6x7] for=4 same
KERNEL xor_colours(float *x, const float *rhs, int steps) {
  for (int s = 0; s < 2 * steps; s++)
    for (int k = 1; k < 5; k++)
      for (int j = 1; j < 5; j++)
        for (int i = 1 + ((j ^ k ^ s) & 1); i < 7; i += 2) {
          int ijk = i + j * 8 + k * 48;
          x[ijk] = rhs[ijk] + x[ijk - 1] + x[ijk + 8] + x[ijk - 48];
        }
}

struct Speed {
  float s[9];
};

// CHECK: periodic_structs: bind(m) bind(n) c[11x9x9] t[11x9x9] for=3{{.*}} same
KERNEL periodic_structs(Speed *c, Speed *t, int n, int m) {
  for (int jj = 0; jj < m; jj++)
    for (int ii = 0; ii < n; ii++) {
      int yn = (jj + 1) % m, xe = (ii + 1) % n, ys = jj == 0 ? jj + m - 1 : jj - 1,
          xw = ii == 0 ? ii + n - 1 : ii - 1;
      t[ii + jj * n].s[0] = c[ii + jj * n].s[0];
      t[ii + jj * n].s[1] = c[xw + jj * n].s[1];
      t[ii + jj * n].s[5] = c[xw + ys * n].s[5];
      t[ii + jj * n].s[7] = c[xe + yn * n].s[7];
      float d = 0;
      for (int k = 0; k < 9; k++)
        d += c[ii + jj * n].s[k];
      t[ii + jj * n].s[8] = d;
    }
}

// CHECK: member_parity: u[2x9x11] for=3{{.*}} same
KERNEL member_parity(float (&u)[2][N][M], int &cur, int steps) {
  cur &= 1;
  for (int t = 0; t < steps; t++) {
    INTERIOR u[cur ^ 1][i][j] = u[cur][i - 1][j];
    cur ^= 1;
  }
}

// CHECK: flat_parity: u[2x9x10] for=3 same
KERNEL flat_parity(float *u, int steps) {
  for (int t = 0; t < steps; t++) {
    float *a = u + (t & 1) * N * M, *b = t % 2 ? u : u + N * M;
    INTERIOR b[i * M + j] = a[i * M + j - 1] + a[(i + 1) * M + j];
  }
}

// CHECK: history: bind(steps) u[6x11] for=2 same
KERNEL history(float *u, int steps) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < M - 1; i++)
      u[(t + 1) * M + i] = u[t * M + i - 1] + u[t * M + i + 1];
}

// CHECK: unsigned_wrap: bind(n) bind(m) a[9x11] b[9x11] for=2{{.*}} same
KERNEL unsigned_wrap(const float *a, float *b, size_t n, size_t m) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < m; j++)
      b[i * m + j] = a[(i + n - 1) % n * m + j] + a[i * m + (j ? j - 1 : m - 1)] +
                     (i > 0 ? a[(i - 1) * m + j] : 0);
}

// CHECK: unsigned32: a[9x11] b[9x11] for=2{{.*}} same
KERNEL unsigned32(const float *a, float *b) {
  for (unsigned i = 0; i < N; i++)
    for (unsigned j = 0; j < M; j++) {
      float s = 0;
      for (int di = -1; di <= 1; di++)
        for (int dj = -1; dj <= 1; dj++) {
          unsigned x = i + di, y = j + dj;
          if (x < N && y < M)
            s += a[x * M + y];
        }
      b[i * M + j] = s;
    }
}

// CHECK: size_t_offsets: a[9x11] b[9x11] for=2{{.*}} same
KERNEL size_t_offsets(const float *a, float *b) {
  for (size_t i = 0; i < N; i++)
    for (size_t j = 0; j < M; j++) {
      float s = 0;
      for (int di = -1; di <= 1; di++)
        for (int dj = -1; dj <= 1; dj++) {
          size_t x = i + di, y = j + dj;
          if (x >= N || y >= M)
            continue;
          s += a[x * M + y];
        }
      b[i * M + j] = s;
    }
}

// CHECK: mirror: a[8x11] b[9x11] for=2{{.*}} same
KERNEL mirror(const float *a, float *b) {
  ALL {
    int x = std::abs(i - 1), y = j + 1 >= M ? 2 * M - 2 - (j + 1) : j + 1;
    b[i * M + j] = a[x * M + y];
  }
}

// CHECK: transpose: a[9x11] b[11x9] for=2 same
KERNEL transpose(const float *a, float *b) { ALL b[j * N + i] = a[i * M + j]; }

// CHECK: smear: a[9x11] for=4 require=2 same
KERNEL smear(Grid &a, int sx, int sy) {
  ALL a[i][j] *= 2;
  for (int i = sx - 1; i <= sx + 1; i++)
    for (int j = sy - 1; j <= sy + 1; j++)
      a[i][j] += 1;
}

// CHECK: shifted: bind(sx) a[9x11] b[9x11] for=2 same
KERNEL shifted(Grid &a, Grid &b, int sx) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < M; j++)
      b[i][j] = a[i + sx][j];
}

// CHECK: growing: a[9x11] for=3 same
KERNEL growing(Grid &a, int steps) {
  for (int t = 0; t < steps; t++)
    for (int i = std::max(1, 4 - t); i < std::min(N - 1, 5 + t); i++)
      for (int j = 0; j < M; j++)
        a[i][j] += 1;
}

// CHECK: growing_flat: bind(steps) a[8x11] for=3{{.*}} same
KERNEL growing_flat(float *a, int steps) {
  for (int t = 0; t < steps; t++)
    for (int i = std::max(1, 4 - t); i < std::min(N - 1, 5 + t); i++)
      for (int j = 1; j < M; j++)
        a[i * M + j] += 1;
}

// CHECK: snapshots: a[9x11] s[3x9x11] for=5{{.*}} same
KERNEL snapshots(Grid &a, float (&s)[3][N][M], int steps) {
  for (int t = 0; t < steps; t++) {
    ALL a[i][j] += 1;
    if (t % 2 == 0)
      ALL s[t / 2][i][j] = a[i][j];
  }
}

// CHECK: lut: t[16] k[9x11] a[9x11] for=2 same
KERNEL lut(Grid &a, const float (&t)[16], const int (&k)[N][M]) {
  ALL a[i][j] = t[std::clamp(k[i][j], 0, 15)] + t[k[i][j] & 7];
}

// CHECK: fields_loop: a[8x10] b[8x10] c[8x10] for=6 same
KERNEL fields_loop(float *a, float *b, float *c) {
  float *f[3] = {a, b, c};
  for (int v = 0; v < 3; v++)
    INTERIOR f[v][i * M + j] *= 2;
}

// CHECK: fields_range: a[8x10] b[8x10] for=4 same
KERNEL fields_range(float *a, float *b) {
  for (float *f : {a, b})
    INTERIOR f[i * M + j] *= 2;
}

// CHECK: triangle: a[9x11] for=2 same
KERNEL triangle(Grid &a) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++)
      a[i][j] += a[i][M - 1];
}

// CHECK: skewed: a[8x6] b[9x5] for=2 same
KERNEL skewed(float *a, float *b) {
  for (int i = 1; i < N; i++)
    for (int j = i; j < i + 5; j++)
      b[i * 16 + j] = a[(i - 1) * 16 + j];
}

// CHECK: oned: bind(n) a[9] b[9] for=1 same
KERNEL oned(float *a, float *b, int n) {
  for (int i = 1; i < n - 1; i++)
    b[i] = a[i - 1] + a[i + 1];
  b[0] = b[n - 2];
  b[n - 1] = b[1];
}

// CHECK: hand_unrolled: a[9x11] b[9x11] for=2 same
KERNEL hand_unrolled(Grid &a, Grid &b) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < 8; j += 4)
      for (int u = 0; u < 4; u++)
        b[i][j + u] = a[i][j + u + 1];
}

// CHECK: hash64: a[9x11] for=2 same
KERNEL hash64(Grid &a) {
  ALL a[i][j] = float(unsigned(uint64_t(i * M + j) * 6364136223846793005ull) >> 8);
}

// CHECK: work64: a[9x11] for=3{{.*}} same
KERNEL work64(Grid &a, size_t &c, size_t steps) {
  for (size_t t = 0; t < steps; t++) {
    ALL a[i][j] += t * t;
    c += N * M;
  }
}

// CHECK: maybe_ptr: a[9x11] b[9x11] for=3 same
KERNEL maybe_ptr(float *a, float *b, int steps) {
  float *p;
  for (int t = 0; t < steps; t++) {
    if (t % 2 == 0)
      p = a;
    ALL b[i * M + j] += p[i * M + j];
  }
}

// CHECK: guard_n: bind(n) a[9] for=1{{.*}} same
KERNEL guard_n(float *a, int n) {
  for (int i = 0; i < 100; i++)
    if (i < n)
      a[i] = 1;
}

// CHECK: geometric: a[9x11] for=6 same
KERNEL geometric(Grid &a) {
  for (int s = 1; s < 8; s *= 2)
    for (int i = 0; i < N; i++)
      for (int j = 0; j + s < M; j++)
        a[i][j] += a[i][j + s];
}

// CHECK: levels: a[8x8] for=4 same
KERNEL levels(float *a) {
  for (int l = 0; l < 2; l++) {
    int s = 1 << l;
    for (int i = s; i < 8; i += s)
      for (int j = s; j < 8; j += s)
        a[i * 9 + j] += 1;
  }
}

// CHECK: short_idx: a[9x11] for=2 same
KERNEL short_idx(Grid &a) {
  for (short i = 1; i < N; i++)
    for (unsigned char j = M - 1; j > 0; j--)
      a[i][j] += a[i][j - 1];
}

constexpr int cx[3] = {0, 1, -1}, cy[3] = {0, -1, 1};
// CHECK: wrapped_directions: in[9x11x9] out[9x11x9] for=2 same
KERNEL wrapped_directions(const Speed *in, Speed *out) {
  ALL for (int q = 0; q < 3; q++) out[i * M + j].s[q] =
      in[(i - cy[q] + N) % N * M + (j - cx[q] + M) % M].s[q];
}

// CHECK: narrow_flat: a[3x3x5] for=3 same
KERNEL narrow_flat(float (&a)[96]) {
  for (int i = 1; i < 3; i++)
    for (int j = 1; j < 3; j++)
      for (int k = 1; k < 5; k++)
        a[(i * 4 + j) * 6 + k] += 1;
}

// CHECK: two_materials: a[20] for=1{{.*}} same
KERNEL two_materials(float *a, int n) {
  for (int i = 0; i < 20; i++) {
    if (i < n)
      a[i] *= 2;
    else
      a[i] += 1;
  }
}
