// Each place that a region can stand, under both compilers and the plugin.
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{flags} = -std=c++17 -O1 -Wall -Wextra -Wpedantic -Wshadow -Wno-comment -Werror \
// DEFINE:   $(pkg-config --cflags --libs stencil-runtime)
// DEFINE: %{run} = rm -f report && STENCIL_REPORT=report ./a.out | FileCheck %s && \
// DEFINE:   count 7 < report && STENCIL_CHECK=1 ./a.out | FileCheck %s
// RUN: stencil-translate %s -o out
// RUN: g++ -fopenmp out/regions.host.cpp %{flags} && %{run}
// RUN: clang++ out/regions.host.cpp %{flags} && %{run}
// RUN: clang++ -fplugin=%build/lib/StencilPlugin.so %s %{flags} && %{run}
#include <cstdio>

float a[6][6];

template <int Step> void add() {
#pragma stencil
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 6; j++)
      a[i][j] += Step;
}

template <class T> void neverUsed() {
#pragma stencil
  for (int i = 0; i < 6; i++)
    a[i][0] = T();
}

[[stencil::kernel]] float sum(bool skip) {
  if (skip)
    return -1;
  float total = 0;
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 6; j++)
      total += a[i][j];
  return total;
}

#define OFFLOAD _Pragma("stencil")
#define EACH(index) for (int index = 0; index < 6; index++)

void scale(bool really) {
  if (really)
    OFFLOAD EACH(i) EACH(j) a[i][j] *= 2;
  else
    std::puts("not scaled");
}

int main() {
  add<1>();
  add<10>();
  scale(true);
  // CHECK: not scaled
  scale(false);
  auto negate = [] {
#pragma stencil
#pragma omp parallel for
    for (int i = 0; i < 6; i++)
      for (int j = 0; j < 6; j++)
        a[i][j] = -a[i][j];
  };
  negate();
  int i, j;
#pragma scop
  for (i = 0; i < 5; i += 2)
    for (j = 0; j < 6; j++)
      a[i][j] += 1;
#pragma endscop
  // CHECK-NEXT: 6 -774 -1
  std::printf("%d %g %g\n", i, sum(false), sum(true));
}
