// Code that a host statement runs without naming it reads the kernel's arrays.
// UNSUPPORTED: quick
// RUN: %compare %s --seeds=1
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int N = 8;
#define STEPS _Pragma("stencil") for (int t = 0; t < 2; t++)
#define EACH for (int i = 0; i < N; i++)

static float a[N], b[N], c[N], d[N], e[N];

struct Hotter {
  bool operator()(int i, int j) const { return a[i] > a[j]; }
};
static void comparator() {
  int order[] = {0, 1, 2};
  STEPS {
    EACH a[i] += i;
    printf("%d\n", *std::min_element(order, order + 3, Hotter()));
  }
}

struct Sample {
  explicit Sample(int i) : value(b[i]) {}
  float value;
};
static void emplaced() {
  std::vector<Sample> samples;
  STEPS {
    EACH b[i] += i;
    samples.emplace_back(3);
  }
  for (Sample sample : samples)
    printf("%g\n", sample.value);
}

struct Probe {
  explicit Probe(int i) { printf("%g\n", c[i]); }
};
struct Gauge : Probe {
  using Probe::Probe;
};
static void inherited() {
  STEPS {
    EACH c[i] += i;
    Gauge gauge(3);
  }
}

struct Task {
  virtual ~Task() = default;
};
struct Report : Task {
  ~Report() override { printf("%g\n", d[3]); }
};
static void deleted(Task *task) {
  STEPS {
    EACH d[i] += i;
    if (t == 1)
      delete task;
  }
}

struct Level {
  void print() const {
    printf("%g\n", u[3]);
    if (coarse)
      coarse->print();
  }
  float u[N];
  Level *coarse;
};
static void recursive() {
  static Level coarse, fine;
  fine.coarse = &coarse;
  STEPS {
    EACH fine.u[i] += i, coarse.u[i] += 2 * i;
#pragma stencil host
    fine.print();
  }
}

static void printGrowth() {
  float total = 0;
  EACH total += e[i];
  static const float first = total;
  printf("%g\n", total / first);
}
static void initialisedOnce() {
  EACH e[i] = 1;
  printGrowth();
  STEPS {
    EACH e[i] += 1;
    printGrowth();
  }
}

int main() {
  comparator();
  emplaced();
  inherited();
  deleted(new Report);
  recursive();
  initialisedOnce();
}
