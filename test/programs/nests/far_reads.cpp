// Loads that are not at a constant distance from their point.
#include "fields.h"

constexpr int N = 11, M = 13;
static float a[N][M], b[N][M], coarse[6][7], s[N][N], t[N][N], line[M],
    window[4][5];
static const float table[N][M] = {{1, 2}, {3, 4, 5}, {6}};

static void wrapCorners() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      b[i][j] = a[(i + 1) % N][(j + M - 2) % M] -
                a[i == 0 ? N - 1 : i - 1][(j + 1) % M];
  print(a, b, coarse, s, t, line, window);
}

static void wrapConstant() {
  fill(a, b, coarse, s, t, line, window);
  const float (*from)[M] = table;
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      b[i][j] = from[(i + 1) % N][(j + 1) % M];
  print(a, b, coarse, s, t, line, window);
}

static void wrapAndClamp() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      b[i][j] = a[(i + 1) % N][j] - 2 * a[std::min(i + 1, N - 1)][j] +
                a[i][std::abs(j - 2)];
  print(a, b, coarse, s, t, line, window);
}

static void wrapInterior() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      b[i][j] = a[i % (N - 2) + 1][j] + a[i][std::max(j - 1, 1)];
  print(a, b, coarse, s, t, line, window);
}

static void ghostLayers() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  {
    for (int h = 0; h < 2; ++h)
      for (int j = 2; j < M - 2; ++j) {
        a[h][j] = a[N - 4 + h][j];
        a[N - 2 + h][j] = a[2 + h][j];
      }
    for (int i = 0; i < N; ++i)
      for (int h = 0; h < 3; ++h)
        a[i][h] = a[i][5 - h];
  }
  print(a, b, coarse, s, t, line, window);
}

static void restriction() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 1; i < 5; ++i)
    for (int j = 1; j < 6; ++j)
      coarse[i][j] = 0.5f * a[2 * i][2 * j] +
                     0.125f * (a[2 * i - 1][2 * j] + a[2 * i + 1][2 * j] +
                               a[2 * i][2 * j - 1] + a[2 * i][2 * j + 1]);
  print(a, b, coarse, s, t, line, window);
}

static void prolongByReading() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      a[i][j] +=
          0.5f * (coarse[i / 2][j / 2] + coarse[(i + 1) / 2][(j + 1) / 2]);
  print(a, b, coarse, s, t, line, window);
}

static void prolongByStoring() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < 6; ++j) {
      a[2 * i][2 * j] = coarse[i][j];
      a[2 * i + 1][2 * j] = 0.5f * (coarse[i][j] + coarse[i + 1][j]);
      a[2 * i][2 * j + 1] = 0.5f * (coarse[i][j] + coarse[i][j + 1]);
    }
  print(a, b, coarse, s, t, line, window);
}

static void transposedFace() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < N; ++j)
        t[i][j] = s[i][j] + 1;
    for (int j = 1; j < N; ++j)
      t[0][j] = t[j][1];
  }
  print(a, b, coarse, s, t, line, window);
}

static void transpose() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      t[i][j] = s[i][j] - s[j][i];
  print(a, b, coarse, s, t, line, window);
}

static void cutWindow() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 5; ++j)
      window[i][j] = a[i + 6][j + 7] + line[M - 1 - j];
  print(a, b, coarse, s, t, line, window);
}

static void pushWithWrap() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      b[(i + 1) % N][(j + M - 1) % M] = 2 * a[i][j];
      a[i][j] = 0;
    }
  print(a, b, coarse, s, t, line, window);
}

static void chosenNeighbour() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      b[i][j] = a[a[i][j] > 0 ? i - 1 : i + 1]
                 [j + std::clamp(int(3 * a[i][j]), -1, 1)];
  print(a, b, coarse, s, t, line, window);
}

static void matrixVector() {
  fill(a, b, coarse, s, t, line, window);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    float sum = 0;
    for (int j = 0; j < M; ++j)
      sum += a[i][j] * line[j];
    for (int j = 0; j < M; ++j)
      b[i][j] = a[i][j] - sum;
  }
  print(a, b, coarse, s, t, line, window);
}

int main() {
  wrapCorners();
  wrapConstant();
  wrapAndClamp();
  wrapInterior();
  ghostLayers();
  restriction();
  prolongByReading();
  prolongByStoring();
  transposedFace();
  transpose();
  cutWindow();
  pushWithWrap();
  chosenNeighbour();
  matrixVector();
}
