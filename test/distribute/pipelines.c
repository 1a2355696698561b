// DEFINE: %{translate} = stencil-translate %s --distribute=0,1
// RUN: %{translate} --tile=1x1 --emit=csl-stencil -- -DCOLUMNS 2>/dev/null | FileCheck %s --check-prefix=CHUNKS
// RUN: %{translate} --tile=9x2 --emit=csl-stencil -- 2>/dev/null | FileCheck %s --check-prefix=ROWS
// RUN: %{translate} --tile=3x2 --emit=csl-stencil -- 2>/dev/null | FileCheck %s --check-prefix=SMALL
// RUN: %{translate} --tile=3x2 --emit=csl -- 2>/dev/null | FileCheck %s --check-prefix=SHIFTS --implicit-check-not=channel.shift
// RUN: %{translate} --tile=3x2 --emit=csl -O0 -- 2>/dev/null | FileCheck %s --check-prefix=PLAIN

#ifdef COLUMNS
// Each chunk is received from two sides, computed and sent on.
// CHUNKS: scf.for
// CHUNKS: scf.for
// CHUNKS: csl_stencil.transfer {{.*}}[-1, 0] into
// CHUNKS: csl_stencil.transfer {{.*}}[0, -1] into
// CHUNKS: stencil.parallel
// CHUNKS: csl_stencil.transfer {{.*}}[0, -1] from
// CHUNKS: csl_stencil.transfer {{.*}}[-1, 0] from
float u[12][12][400];
void relax(void) {
#pragma stencil
  for (int t = 0; t < 4; ++t)
    for (int i = 1; i < 12; ++i)
      for (int j = 1; j < 12; ++j)
        for (int k = 0; k < 400; ++k)
          u[i][j][k] += 0.25f * (u[i - 1][j][k] + u[i][j - 1][k]);
}
#else
// The new value to the right in the row above comes back after each row. The
// last row then goes on with that corner.
// ROWS: csl_stencil.transfer {{.*}}[-1, 0] into {{.*}} memref<1x3xf32
// ROWS: scf.for
// ROWS: csl_stencil.transfer {{.*}}[0, -1] into
// ROWS-NOT: arith.divf
// ROWS: csl_stencil.transfer {{.*}}[0, -1] from
// ROWS: csl_stencil.transfer {{.*}}[0, 1] from
// ROWS: csl_stencil.transfer {{.*}}[0, 1] into
// ROWS: csl_stencil.transfer {{.*}}[-1, 0] from {{.*}} memref<1x3xf32

// On a small tile, only the loop over time is left.
// SMALL: scf.for
// SMALL-NOT: scf.for

// Old values go first to the PE before, which is waiting for them.
// SHIFTS: channel.send
// SHIFTS: channel.receive
// PLAIN: channel.shift
float a[12][12];
void relax(void) {
#pragma stencil
  for (int t = 0; t < 4; ++t)
    for (int i = 1; i < 11; ++i)
      for (int j = 1; j < 11; ++j)
        a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i + 1][j]) / 3;
}
#endif
