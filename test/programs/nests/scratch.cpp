// Scratch variables that are declared outside the loops, and read afterwards.
#include "fields.h"

constexpr int N = 7, M = 9, K = 6;
static float u[N][M][K], v[N][M][K], a[N][M], column[K], flux[M];

static void columnSolve() {
  fill(u, v, a, column, flux);
#pragma stencil
  for (int t = 0; t < 2; ++t)
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        column[0] = u[i][j][0];
        for (int k = 1; k < K; ++k)
          column[k] = u[i][j][k] + 0.5f * column[k - 1];
        for (int k = 0; k < K; ++k)
          u[i][j][k] = 0.5f * column[K - 1 - k];
      }
  print(u, v, a, column, flux);
}

static void firstLevelByBranch() {
  fill(u, v, a, column, flux);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      for (int k = 0; k < K; ++k) {
        if (k == 0)
          column[0] = a[i][j];
        else
          column[k] = u[i][j][k] * column[k - 1];
        v[i][j][k] = column[k];
      }
  print(u, v, a, column, flux);
}

static void fixedEnd() {
  fill(u, v, a, column, flux);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      for (int k = 1; k < K; ++k)
        column[k] = u[i][j][k] - u[i][j][k - 1];
      for (int k = 0; k < K - 1; ++k)
        v[i][j][k] = column[k + 1] - column[k];
    }
  print(u, v, a, column, flux);
}

static void rowBuffer() {
  fill(u, v, a, column, flux);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    for (int j = 1; j < M; ++j)
      flux[j] = a[i][j] - a[i][j - 1];
    for (int j = 1; j < M - 1; ++j)
      a[i][j] += 0.2f * (flux[j + 1] - flux[j]);
  }
  print(u, v, a, column, flux);
}

static void declaredRow() {
  fill(u, v, a, column, flux);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    float slope[M];
    for (int j = 1; j < M; ++j)
      slope[j] = a[i][j] - a[i][j - 1];
    for (int j = 1; j < M - 1; ++j)
      a[i][j] += 0.2f * (slope[j + 1] - slope[j]);
  }
  print(u, v, a, column, flux);
}

static void declaredOnce() {
  fill(u, v, a, column, flux);
#pragma stencil
  {
    float work[K];
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        if (a[i][j] < 0)
          continue;
        for (int k = 0; k < K; ++k)
          work[k] = u[i][j][k];
        for (int k = 0; k < K; ++k)
          u[i][j][k] = work[K - 1 - k];
      }
  }
  print(u, v, a, column, flux);
}

static void lastValue() {
  fill(u, v, a, column, flux);
  float last = 0;
  int i, j, k;
#pragma stencil
  for (i = 1; i < N; ++i)
    for (j = 0; j < M; ++j)
      for (k = 0; k < K - 1; ++k) {
        last = v[i][j][k] + u[i - 1][j][k];
        v[i][j][k] = last * last;
      }
  print(u, v, a, column, flux, last, i, j, k);
}

static void lastMatch() {
  fill(u, v, a, column, flux);
  float found = 7, never = 8;
  int where = -1;
#pragma stencil
  for (int k = 0; k < K; ++k)
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j) {
        if (u[i][j][k] > 0.9f) {
          found = v[i][j][k];
          where = 100 * i + j;
        }
        if (u[i][j][k] > 2)
          never = u[i][j][k];
      }
  print(u, v, a, column, flux, found, never, where);
}

int main() {
  columnSolve();
  firstLevelByBranch();
  fixedEnd();
  rowBuffer();
  declaredRow();
  declaredOnce();
  lastValue();
  lastMatch();
}
