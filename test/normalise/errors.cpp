// DEFINE: %{refuse} = not stencil-translate %s --emit=stencil -- -std=c++20
// RUN: %{refuse} -DEDGE 2>&1 | FileCheck %s --check-prefix=EDGE
// RUN: %{refuse} -DFLAT_END 2>&1 | FileCheck %s --check-prefix=FLAT_END
// RUN: %{refuse} -DGATHER 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: %{refuse} -DLOOP 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %{refuse} -DPITCH 2>&1 | FileCheck %s --check-prefix=PITCH
// RUN: %{refuse} -DSERIES 2>&1 | FileCheck %s --check-prefix=SERIES
// RUN: %{refuse} -DGUARD 2>&1 | FileCheck %s --check-prefix=GUARD
// RUN: %{refuse} -DLOCAL 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %{refuse} -DTABLE 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: %{refuse} -DGROWING 2>&1 | FileCheck %s --check-prefix=GROWING
// RUN: %{refuse} -DCOUNTER 2>&1 | FileCheck %s --check-prefix=COUNTER
// RUN: %{refuse} -DUNROLLED 2>&1 | FileCheck %s --check-prefix=UNROLLED

#define ALL for (int i = 0; i < 6; ++i) for (int j = 0; j < 8; ++j)
float a[6][8], b[6][8], flat[45], big[90][90][180], out[6][8][100];
int from[6][8];
const float table[8] = {1, 2, 3, 4, 5, 6, 7, 8};

[[stencil::kernel]] void kernel(float *p, int n) {
#if EDGE
  // EDGE: errors.cpp:[[@LINE+2]]:{{.*}} error: this access is out of bounds: a subscript of 'a' reaches -1, outside 0 to 7
  // EDGE: note: shorten the loop
  ALL if (i > 0) b[i][j] = a[i][j - 1];
#elif FLAT_END
  // FLAT_END: errors.cpp:[[@LINE+2]]:{{.*}} error: this access is out of bounds: an index of 'flat' reaches 47, outside 0 to 44
  float *q = flat;
  ALL q[i * 8 + j] = 0;
#elif GATHER
  // GATHER: errors.cpp:[[@LINE+2]]:{{.*}} error: this index of 'p' is data-dependent
  // GATHER: note: clamp the index to the array's bounds
  ALL b[i][j] = p[from[i][j]];
#elif LOOP
  // LOOP: errors.cpp:[[@LINE+2]]:{{.*}} error: the size of this loop depends on 'n', which neither --bind nor --bind-at-launch fixes
  // LOOP: note: add 'bind(n = N)' to the pragma
  for (int i = 0; i < n; ++i)
    a[i][0] = 0;
#elif PITCH
  // PITCH: errors.cpp:[[@LINE+1]]:{{.*}} error: the layout of 'p' depends on 'n'
  ALL p[i * n + j] = 0;
#elif SERIES
  for (int t = 0; t < n; ++t)
    // SERIES: errors.cpp:[[@LINE+1]]:{{.*}} error: the extent of 'p' depends on 'n'
    ALL a[i][j] += p[t];
#elif GUARD
  // The user's array may have only n elements.
  for (int i = 0; i < 100; ++i)
    if (i < n)
      // GUARD: errors.cpp:[[@LINE+1]]:{{.*}} error: the extent of 'p' depends on 'n'
      p[i] = 0;
#elif LOCAL
  // LOCAL: errors.cpp:[[@LINE+1]]:{{.*}} error: the size of 'line' depends on 'n'
  float line[n];
  ALL line[j] = a[i][j];
  ALL b[i][j] = line[j];
#elif TABLE
  // TABLE: error: 'p' shares a pointer with a constant table
  const float *weights = n ? table : p;
  ALL a[i][j] *= weights[j];
#elif GROWING
  for (int t = 1; t < 200; ++t) {
    // GROWING: errors.cpp:[[@LINE+1]]:{{.*}} error: 'line' has a size that changes as the region runs
    float line[8 + t];
    ALL line[j] = a[i][j];
    ALL b[i][j] = line[j];
  }
#elif COUNTER
  // COUNTER: errors.cpp:[[@LINE+2]]:{{.*}} error: a counter or an index here reaches 2147483650, past the device's limit
  // COUNTER: note: count within the range of 'int'
  for (unsigned t = n; t < 2147483650u; ++t)
    ALL a[i][j] += b[t % 2][j];
#elif UNROLLED
  // UNROLLED: error: unrolling this loop takes the kernel past the limit of 100000 operations
  // UNROLLED: note: use a smaller stencil
#define TEN(x) x x x x x x x x x x
  ALL for (int k = 0; k < 100; ++k) {
    float sum = 0;
    for (int z = -40; z <= 40; ++z) {
      sum += big[i][j][40 + k + z];
      TEN(TEN(TEN(sum = sum * sum + 1;)))
    }
    out[i][j][k] = sum;
  }
#endif
}
