// A host statement reads a container that the kernel knows by another name.
// UNSUPPORTED: quick
// RUN: %compare %s --seeds=1
#include <cstdio>
#include <memory>
#include <span>
#include <vector>

constexpr int N = 8;
#define STEPS _Pragma("stencil") for (int t = 0; t < 3; t++)
#define EACH for (int i = 0; i < N; i++)
using Field = std::vector<float>;

static void writer() {
  Field u(N), v(N);
  struct { const Field &field; } output{u};
  STEPS {
    EACH v[i] = u[i] + i;
    u.swap(v);
    EACH printf("%g\n", output.field[i]);
  }
}

static void solver() {
  Field u(N);
  struct { Field &field; } byReference{u};
  static float v[N];
  struct { float *field; } byPointer{v};
  STEPS {
    EACH byReference.field[i] += i, byPointer.field[i] += 2 * i;
    EACH printf("%g %g\n", u[i], v[i]);
  }
}

static void views() {
  Field pool(2 * N), w(N);
  std::span<float> u = std::span(pool).subspan(N);
  auto owner = std::make_unique<float[]>(N);
  float *v = owner.get();
  auto first = w.cbegin();
  STEPS {
    EACH u[i] += i, v[i] += 2 * i, w[i] += 3 * i;
    EACH printf("%g %g %g\n", pool[i * 3 % (2 * N)], owner[i], first[i]);
  }
}

static void rows(Field &row, const std::vector<Field> &grid) {
  STEPS {
    EACH row[i] += i;
    EACH printf("%g\n", grid[i % 2][i]);
  }
}

static void copied(float *u, const Field &field) {
  std::vector<Field> snapshots;
  STEPS {
    EACH u[i] += i;
    snapshots.push_back(field);
  }
  for (const Field &snapshot : snapshots)
    printf("%g\n", snapshot[3]);
}

int main() {
  writer();
  solver();
  views();
  std::vector<Field> grid(2, Field(N));
  rows(grid[1], grid);
  Field field(N);
  copied(field.data(), field);
}
