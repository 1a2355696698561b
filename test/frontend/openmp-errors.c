// What one thread cannot stand in for.
// RUN: not stencil-translate %s --emit=imported -- -std=c23 -fopenmp -fopenacc -ferror-limit=0 2>&1 | FileCheck %s --implicit-check-not=error:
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
#pragma omp master
  for (int i = 0; i < 20; i++)
    a[i] += 1;
}

void part(void) {
#pragma omp parallel
#pragma stencil
  for (int t = 0; t < 3; t++)
    sweep();
}

#define ROW for (int i = 0; i < 20; i++)
int count;
_Thread_local float gain = 1;

[[stencil::kernel]] void counts_threads(void) {
#pragma omp parallel
#pragma omp atomic
  // CHECK: :[[#@LINE+1]]:{{.*}} error: what this leaves in 'count' depends on the number of threads
  count++;
}

[[stencil::kernel]] void each_adds_all(float *more) {
#pragma omp parallel
#pragma omp critical
  // CHECK: :[[#@LINE+1]]:{{.*}} error: what this leaves in 'a' depends on the number of threads
  ROW a[i] += more[i];
}

[[stencil::kernel]] void one_thread(void) {
#pragma omp parallel num_threads(1) reduction(+ : count)
  count++;
}

[[stencil::kernel]] void carries(int k) {
#pragma omp parallel for firstprivate(k)
  ROW {
    // CHECK: :[[#@LINE+1]]:{{.*}} error: what this leaves in 'k' depends on the number of threads
    k += 2;
    a[i] = k;
  }
}

[[stencil::kernel]] void reads_own_copy(void) {
  gain = 2;
  // CHECK: :[[#@LINE+1]]:{{.*}} error: each thread has its own 'gain'
#pragma omp parallel for
  ROW a[i] *= gain;
}

[[stencil::kernel]] void copies_in(void) {
  gain = 2;
#pragma omp parallel for copyin(gain)
  ROW a[i] *= gain;
}

[[stencil::kernel]] void not_linear(int k) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: the loop does not plainly add the step
#pragma omp simd linear(k : 2)
  ROW a[i] = k;
}

[[stencil::kernel]] void second_thread(void) {
#pragma omp parallel
  // CHECK: :[[#@LINE+1]]:{{.*}} error: this 'filter' clause is not supported
#pragma omp masked filter(1)
  count = 1;
}

[[stencil::kernel]] void cancels(void) {
#pragma omp parallel
  {
    // CHECK: :[[#@LINE+1]]:{{.*}} error: '#pragma omp cancel' is not supported
#pragma omp cancel parallel
  }
}

[[stencil::kernel]] void overwrites_section(void) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: this array is used for more than its reduction
#pragma omp parallel for reduction(+ : a[0 : 20])
  ROW a[i] = 1;
}

[[stencil::kernel]] float openacc_agrees(float sum) {
  int i;
  float square;
#pragma acc parallel loop private(square) reduction(+ : sum) copyin(a)
  for (i = 0; i < 20; i++) {
    square = a[i] * a[i];
    sum += square;
  }
  return sum;
}

[[stencil::kernel]] float openacc_differs(float last) {
#pragma acc parallel loop
  // CHECK: :[[#@LINE+1]]:{{.*}} error: OpenACC changes only a copy of 'last'
  ROW last = a[i];
  return last;
}
