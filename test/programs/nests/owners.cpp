// Statements that one nest gives to different points.
#include "fields.h"

constexpr int N = 9, M = 12, K = 5;
static float a[N][M], b[N][M], c[N][M], s[N][N], row[N], u[K][N][M], v[K][N][M];

static void shifted() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < M - 1; ++j) {
      float flux = c[i][j] - c[i - 1][j];
      a[i][j] = flux;
      b[i + 1][j - 1] = 2 * flux;
    }
  print(a, b, c, s, row, u, v);
}

static void scatter() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    for (int j = 0; j < M; ++j) {
      float flux = 0.1f * (c[i + 1][j] - c[i][j]);
      a[i][j] += flux;
      a[i + 1][j] -= flux;
    }
  print(a, b, c, s, row, u, v);
}

static void fourFaces() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 1; i < N - 1; ++i) {
    s[i][0] = s[i][1];
    s[i][N - 1] = s[i][N - 2];
    s[0][i] = s[N - 2][i];
    s[N - 1][i] = -s[1][i];
  }
  print(a, b, c, s, row, u, v);
}

static void diagonal() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j <= i; ++j)
        s[i][j] *= 0.5f;
    for (int i = 0; i < N; ++i)
      s[i][i] += row[i];
  }
  print(a, b, c, s, row, u, v);
}

static void producerFirst() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 1; i < N; ++i)
    for (int j = 1; j < M; ++j) {
      a[i][j] = c[i][j] + 1;
      b[i][j] = a[i - 1][j] + a[i][j - 1];
    }
  print(a, b, c, s, row, u, v);
}

static void rowStart() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    a[i][0] = 1;
    row[i] = b[i][3];
    for (int j = 1; j < M; ++j)
      a[i][j] = b[i][j] - row[i];
  }
  print(a, b, c, s, row, u, v);
}

static void strides() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = N - 2; i > 0; i -= 2)
    for (int j = 1; j < M / 3; ++j)
      a[i][3 * j] = a[i - 1][3 * j] + b[i + 1][3 * j - 1];
  print(a, b, c, s, row, u, v);
}

static void colours() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int pass = 0; pass < 4; ++pass)
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < M - 1; ++j)
        if (((i ^ j ^ pass) & 1) == 0)
          a[i][j] =
              0.25f * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
  print(a, b, c, s, row, u, v);
}

static void runTimePosition() {
  fill(a, b, c, s, row, u, v);
  int x = 2 + noise() % 4, y = 1 + noise() % 7;
#pragma stencil
  {
    for (int j = 0; j < M; ++j)
      a[x][j] += a[x - 1][j];
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        if (i >= x && j < y)
          b[i][j] = a[i][j] + a[x][y];
    a[x][y] *= 3;
  }
  print(a, b, c, s, row, u, v);
}

static void movingSource() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int t = 0; t < 5; ++t) {
    a[t + 1][4] += row[t];
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < M - 1; ++j)
        b[i][j] = 0.5f * (a[i - 1][j] + a[i][j + 1]);
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < M - 1; ++j)
        a[i][j] = b[i][j];
  }
  print(a, b, c, s, row, u, v);
}

static void levelsOutermost() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int k = 1; k < K; ++k) {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        v[k][i][j] = 0.5f * u[k - 1][i][j];
    for (int j = 0; j < M; ++j)
      for (int i = 0; i < N; ++i)
        u[k][i][j] += v[k][i][j];
  }
  print(a, b, c, s, row, u, v);
}

static void wavefront() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int k = 1; k < K; ++k)
    for (int i = 1; i < N - 1; ++i)
      for (int j = 1; j < M; ++j)
        u[k][i][j] = 0.5f * (u[k - 1][i + 1][j] + u[k - 1][i][j - 1]);
  print(a, b, c, s, row, u, v);
}

static void planeByPlane() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int k = 0; k < K; ++k) {
    for (int i = 0; i < N; ++i)
      for (int j = 0; j < M; ++j)
        c[i][j] = u[k][i][j] * u[k][i][j];
    for (int i = 1; i < N; ++i)
      for (int j = 1; j < M; ++j)
        v[k][i][j] = c[i - 1][j] - c[i][j - 1];
  }
  print(a, b, c, s, row, u, v);
}

static void pushAfterMuchWork() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      float x = c[i][j];
      x = x * (x * (x * (x * (x * 0.1f + 0.2f) - 0.3f) + 0.4f) - 0.5f) + 0.6f;
      x = x * (x * (x * (x * (x * 0.2f + 0.1f) - 0.4f) + 0.3f) - 0.6f) + 0.1f;
      x = x * (x * (x * (x * (x * 0.3f + 0.3f) - 0.1f) + 0.2f) - 0.4f) + 0.2f;
      u[0][i][j] = x;
      if (x > 0.1f)
        u[1][(i + 1) % N][j] = x + 1;
      u[2][(i + N - 1) % N][(j + 1) % M] = x - 1;
    }
  print(a, b, c, s, row, u, v);
}

static void newton() {
  fill(a, b, c, s, row, u, v);
#pragma stencil
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j) {
      float root = 1, square = 2 + b[i][j];
      while (std::fabs(root * root - square) > 1e-5f)
        root = 0.5f * (root + square / root);
      a[i][j] = root;
    }
  print(a, b, c, s, row, u, v);
}

int main() {
  shifted();
  scatter();
  fourFaces();
  diagonal();
  producerFirst();
  rowStart();
  strides();
  colours();
  runTimePosition();
  movingSource();
  levelsOutermost();
  wavefront();
  planeByPlane();
  pushAfterMuchWork();
  newton();
}
