// OpenMP's clauses give what the compiler gives, with the flag and without it.
// DEFINE: %{flags} =
// DEFINE: %{check} = rm -rf %t && stencil-translate %s -o %t --fabric=2x2 -- %{flags} \
// DEFINE:   && g++ %{flags} %s -o %t/native \
// DEFINE:   && g++ %{flags} %t/openmp.host.cpp -o %t/offloaded $(pkg-config --cflags --libs stencil-runtime) \
// DEFINE:   && %t/native > %t/expected && %t/offloaded | diff - %t/expected
// RUN: %{check}
// REDEFINE: %{flags} = -fopenmp
// RUN: %{check}
// RUN: FileCheck %s < %t/expected
extern "C" int printf(const char *, ...);

enum { N = 6, M = 7 };
int a[N][M], b[N][M];

struct Range {
  int low, high;
};
#pragma omp declare reduction(widen                                            \
:Range : omp_out = {omp_in.low < omp_out.low ? omp_in.low : omp_out.low,       \
                        omp_in.high > omp_out.high ? omp_in.high               \
                                                       : omp_out.high})        \
    initializer(omp_priv = {99, -99})

struct Generation {
  int number = 0;
  Generation() = default;
  Generation(const Generation &other) : number(other.number + 1) {}
  void operator=(const Generation &other) { number = other.number + 100; }
};

struct Solver {
  int scratch = 5;
  void sweep() {
#pragma omp parallel for private(scratch)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++) {
        scratch = a[i][j] * 2;
        b[i][j] += scratch;
      }
  }
};

int main() {
  int rows = N, i = -1, j = -2, x = 42, first = 3, last = 0, lane = 0, at = 0;
  int sum = 1, whole = 100, most = 7, total = 0, task = 8, after = 0, copied = 0;
  int weights[3] = {1, 2, 3};
  Range range = {4, 5};
  Solver solver;
  Generation generation;
#pragma stencil
  {
#pragma omp parallel for private(j, x) shared(rows) reduction(+ : sum)
    for (i = 0; i < rows; i++)
      for (j = 0; j < M; j++) {
        x = i * 3 + j;
        a[i][j] = x;
        sum += x;
      }
#pragma omp parallel firstprivate(first, weights) reduction(+ : whole)
    {
      int share = 0;
      first *= 2;
      weights[1] = 5;
#pragma omp for lastprivate(last) reduction(max : most) nowait
      for (int p = 0; p < N; p++) {
        last = p * 10;
        for (int q = 0; q < M; q++) {
          b[p][q] = first * weights[1] + a[p][q];
          share += a[p][q];
          most = b[p][q] > most ? b[p][q] : most;
        }
      }
      whole = share;
#pragma omp atomic
      total += share;
    }
#pragma omp simd linear(at : 2)
    for (lane = 0; lane < 4; lane++)
      at += 2;
#pragma omp parallel for reduction(widen : range)
    for (int p = 0; p < N; p++)
      for (int q = 0; q < M; q++) {
        range.low = a[p][q] < range.low ? a[p][q] : range.low;
        range.high = a[p][q] > range.high ? a[p][q] : range.high;
      }
#pragma omp parallel for lastprivate(generation)
    for (int p = 0; p < 4; p++)
      generation.number = p;
#pragma omp task firstprivate(generation) shared(copied)
    copied = generation.number;
#pragma omp task
    task = 9;
#pragma omp taskwait
    solver.sweep();
    after = first + 1;
  }
  // A copy that is overwritten leaves the variable as the region left it.
#pragma omp parallel private(after)
  after = 0;

  // CHECK: i=-1 j=-2 x=42 first=3 weight=2 last=50 lane=4 at=8
  printf("i=%d j=%d x=%d first=%d weight=%d last=%d lane=%d at=%d\n", i, j, x,
         first, weights[1], last, lane, at);
  // CHECK: sum=442 whole=541 most=51 total=441 range=0,21
  printf("sum=%d whole=%d most=%d total=%d range=%d,%d\n", sum, whole, most,
         total, range.low, range.high);
  // CHECK: task=8 scratch=5 after=4 copied=104
  printf("task=%d scratch=%d after=%d copied=%d\n", task, solver.scratch, after, copied);
  for (int p = 0; p < N; p++)
    for (int q = 0; q < M; q++)
      printf("%d\n", b[p][q]);
}
