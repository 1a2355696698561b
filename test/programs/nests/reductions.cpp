// Reductions in their many spellings.
#include "fields.h"

constexpr int N = 7, M = 9, K = 6;
static float u[N][M][K], a[N][M], profile[K], rows[N], history[4], total[1];
static int n[N][M], bins[4];
static short h[N][M];
static unsigned char bytes[N][M];

static void sums() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  float plus = 1, minus = 2, twice = 3, masked = 4, face = 5;
  int count = 6, truths = 0;
  unsigned wide = 0;
#pragma stencil
  for (int i = 0; i < N; ++i) {
    face += a[i][M - 1];
    for (int j = 0; j < M; ++j) {
      plus = a[i][j] + plus;
      minus -= a[i][j];
      twice = twice + a[i][j] - 0.5f;
      masked = n[i][j] > 0 ? masked + a[i][j] : masked;
      if (a[i][j] > 0)
        ++count;
      else if (n[i][j] > 0)
        count -= 2;
      truths += a[i][j] < 0.5f;
      wide += n[i][j];
    }
  }
  print(u, a, profile, rows, history, total, n, bins, h, bytes, plus, minus,
        twice, masked, face, count, truths, wide);
}

static void extrema() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  float m0 = 0, m1 = 0, m2 = 0, m3 = 9, m4 = -9, m5 = 9, m6 = -9;
  int low = 999;
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      if (std::fabs(a[i][j]) > m0)
        m0 = std::fabs(a[i][j]);
      m1 = m1 > a[i][j] ? m1 : a[i][j];
      m2 = std::max(a[i][j], m2);
      m3 = std::fmin(m3, std::fmin(a[i][j], u[i][j][2]));
      if (n[i][j] > 0 && u[i][j][0] >= m4)
        m4 = u[i][j][0];
      if (n[i][j] < 0)
        m5 = std::min(m5, u[i][j][1]);
      m6 = std::max({m6, u[i][j][3], u[i][j][4]});
      if (!(low <= n[i][j]))
        low = n[i][j];
    }
  print(u, a, profile, rows, history, total, n, bins, h, bytes, m0, m1, m2, m3,
        m4, m5, m6, low);
}

static void flags() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  bool any = false, all = true, none = true, either = false;
  int changed = 0, seen = 0, bits = 0;
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      any = any || a[i][j] > 0.9f;
      all = all && u[i][j][0] < 0.9f;
      if (a[i][j] > 5)
        none = false;
      either |= n[i][j] == 1000;
      if (n[i][j] > 90)
        changed = 3;
      seen = seen || n[i][j] < -90;
      bits |= 1 << (n[i][j] & 15);
    }
  print(u, a, profile, rows, history, total, n, bins, h, bytes, any, all, none,
        either, changed, seen, bits);
}

static void narrow() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  short sum = 5, top = -300;
  unsigned char wrapped = 1, least = 255;
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      sum += h[i][j];
      top = std::max(top, h[i][j]);
      wrapped += bytes[i][j];
      if (bytes[i][j] < least)
        least = bytes[i][j];
    }
  print(u, a, profile, rows, history, total, n, bins, h, bytes, sum, top,
        wrapped, least);
}

static void byRows() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  float sum = 0, peak = 0;
#pragma stencil
  for (int i = 0; i < N; ++i) {
    float rowSum = 0.5f, rowPeak = 0;
    for (int j = 0; j < M; ++j) {
      rowSum += a[i][j];
      rowPeak = std::max(rowPeak, a[i][j]);
    }
    sum += rowSum;
    peak = std::max(peak, rowPeak);
  }
  print(u, a, profile, rows, history, total, n, bins, h, bytes, sum, peak);
}

static void intoMemory() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
#pragma stencil
  for (int t = 0; t < 4; ++t) {
    history[t] = 0;
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        a[i][j] *= 0.5f;
        history[t] += a[i][j] * a[i][j];
        total[0] = std::fmax(total[0], a[i][j]);
      }
  }
  print(u, a, profile, rows, history, total, n, bins, h, bytes);
}

static void alongTheGrid() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      rows[i] += a[i][j];
      ++bins[n[i][j] & 3];
      for (int k = 0; k < K; ++k) {
        u[i][j][k] *= 2;
        profile[k] += u[i][j][k];
      }
    }
  print(u, a, profile, rows, history, total, n, bins, h, bytes);
}

static void levelMeans() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
#pragma stencil
  for (int k = 0; k < K; ++k) {
    float sum = 0;
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        sum += u[i][j][k];
    profile[k] = sum / (N * M);
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        u[i][j][k] -= profile[k];
  }
  print(u, a, profile, rows, history, total, n, bins, h, bytes);
}

static void nans() {
  fill(u, a, profile, rows, history, total, n, bins, h, bytes);
  float skipping = -9, keeping = -9, stuck = NAN, replaced = NAN;
  a[3][4] = NAN;
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      skipping = std::fmax(skipping, a[i][j]);
      keeping = std::max(keeping, a[i][j]);
      stuck = std::max(stuck, a[i][j]);
      replaced = std::fmin(replaced, a[i][j]);
    }
  a[3][4] = 0;
  print(u, a, profile, rows, history, total, n, bins, h, bytes, skipping,
        keeping, std::isnan(stuck), replaced);
}

int main() {
  sums();
  extrema();
  flags();
  narrow();
  byRows();
  intoMemory();
  alongTheGrid();
  levelMeans();
  nans();
}
