// RUN: rm -rf %t && stencil-translate %s -o %t
// RUN: clang++ -pthread %t/threads.host.cpp $(pkg-config --cflags --libs stencil-runtime) -o %t/run
// RUN: STENCIL_REPORT=%t/report %t/run | FileCheck %s && count 12 < %t/report
// RUN: STENCIL_CHECK=1 %t/run | FileCheck %s
// CHECK: 0 3 6 9
#include <cstdio>
#include <thread>
#include <vector>

static void add(float (&grid)[5][5], float amount) {
#pragma stencil
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++)
      grid[i][j] += amount;
}

int main() {
  static float grids[4][5][5];
  std::vector<std::thread> threads;
  for (int id = 0; id < 4; id++)
    threads.emplace_back([id] {
      for (int launch = 0; launch < 3; launch++)
        add(grids[id], id);
    });
  for (int id = 0; id < 4; id++) {
    threads[id].join();
    std::printf("%g ", grids[id][4][4]);
  }
}
