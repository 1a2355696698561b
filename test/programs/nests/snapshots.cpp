// Updates in place that read only old values.
#include "fields.h"

constexpr int N = 9, M = 12, K = 5;
static float a[N][M], b[N][M], line[40], u[N][M][K];

static void forward() {
  fill(a, b, line, u);
#pragma stencil
  for (int t = 0; t < 3; ++t)
    for (int i = 0; i < N - 1; ++i)
      for (int j = 0; j < M - 1; ++j)
        a[i][j] = 0.5f * (a[i + 1][j] + a[i][j + 1]) - 0.1f * a[i][j];
  print(a, b, line, u);
}

static void upwind() {
  fill(a, b, line, u);
#pragma stencil
  for (int t = 0; t < 3; ++t)
    for (int i = 39; i > 0; --i)
      line[i] -= 0.4f * (line[i] - line[i - 1]);
  print(a, b, line, u);
}

static void afterScaling() {
  fill(a, b, line, u);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j < M; ++j)
      a[i][j] *= 2;
    for (int j = 0; j < M - 1; ++j)
      a[i][j] -= a[i][j + 1];
  }
  print(a, b, line, u);
}

static void reverse() {
  fill(a, b, line, u);
#pragma stencil
  for (int i = 0; i < 20; ++i)
    std::swap(line[i], line[39 - i]);
  print(a, b, line, u);
}

static void firstOfRow() {
  fill(a, b, line, u);
#pragma stencil
  for (int i = 0; i < N; ++i) {
    const float first = a[i][0];
    for (int j = 0; j < M; ++j)
      a[i][j] -= first;
  }
  print(a, b, line, u);
}

static void withRecurrence() {
  fill(a, b, line, u);
#pragma stencil
  for (int i = 0; i < N - 1; ++i)
    for (int j = 0; j < M - 1; ++j)
      for (int k = 1; k < K; ++k)
        u[i][j][k] = 0.3f * (u[i + 1][j + 1][k] + u[i][j][k - 1]);
  print(a, b, line, u);
}

static void exchange() {
  fill(a, b, line, u);
#pragma stencil
  for (int i = 0; i < N - 1; ++i)
    for (int j = 0; j < M; ++j) {
      const float old = a[i][j];
      a[i][j] = b[i + 1][j];
      b[i + 1][j] = old;
    }
  print(a, b, line, u);
}

int main() {
  forward();
  upwind();
  afterScaling();
  reverse();
  firstOfRow();
  withRecurrence();
  exchange();
}
