// A launch stores nothing that its kernel left alone: another thread may have
// changed it, and it may not even be writable. Here the change comes while the
// kernel runs, when the simulator opens its trace.
// RUN: rm -rf %t && mkdir %t && cd %t && stencil-translate %s -o out && mkfifo trace
// RUN: clang++ -pthread out/write-back.host.cpp $(pkg-config --cflags --libs stencil-runtime)
// RUN: CSL_SIM_TRACE=trace ./a.out | FileCheck %s
// CHECK: own 200 200 boundary 7 other slab 8 flag 9 level 10 count 200
#include <cstdio>
#include <thread>

float slabs[3][6][6];
int flag, count;
double level;

void relax(int slab, int steps) {
#pragma stencil
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < 5; i++)
      for (int j = 0; j < 6; j += 2)
        slabs[slab][i][j] += 1;
    if (slabs[slab][2][2] < 0)
      flag = 1, level = 1;
    count++;
  }
}

int main() {
  std::thread other([] {
    // The trace is longer than a pipe holds, so the launch waits for this.
    FILE *trace = std::fopen("trace", "r");
    for (int i = 0; i < 10000; i++)
      std::getc(trace);
    slabs[1][2][1] = 7, slabs[2][2][2] = 8, flag = 9, level = 10;
    while (std::getc(trace) != EOF)
      continue;
  });
  relax(1, 200);
  other.join();
  std::printf("own %g %g boundary %g other slab %g flag %d level %g count %d\n",
              slabs[1][1][0], slabs[1][4][4], slabs[1][2][1], slabs[2][2][2],
              flag, level, count);
}
