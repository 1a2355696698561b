// A region may start threads, but may not share out its work among others'.
// RUN: not stencil-translate %s --emit=imported -- -fopenmp 2>&1 | FileCheck %s --implicit-check-not=error:
float a[20];

void whole(void) {
#pragma stencil
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < 20; i++)
      a[i] += 1;
  }
}

static void sweep(void) {
  // CHECK: :[[#@LINE+2]]:{{.*}} error: this shares work among threads that the region did not start
  // CHECK: note: put '#pragma stencil' before '#pragma omp parallel'
#pragma omp for
  for (int i = 0; i < 20; i++)
    a[i] += 1;
}

void part(void) {
#pragma omp parallel
#pragma stencil
  for (int t = 0; t < 3; t++)
    sweep();
}
