// A failed check stops the launch, and the kernel still stays in bounds.
// RUN: stencil-translate %s --emit=imported -- -std=c++20 > %t
// RUN: check-normalise %t first=0 steps=4 at=23 | FileCheck %s --check-prefix=FITS
// RUN: check-normalise %t first=-1 steps=5 at=24 | FileCheck %s --check-prefix=FAILS

// FITS-COUNT-3: same
// FAILS-COUNT-3: stopped

#define ALL for (int i = 0; i < 4; ++i) for (int j = 0; j < 6; ++j)

[[stencil::kernel]] void series(float (&u)[4][6], float (&trace)[2][2], int steps) {
  for (int t = 0; t < steps; ++t)
    ALL u[i][j] += trace[t / 2][t % 2];
}

[[stencil::kernel]] void levels(float (&u)[3][4][6], int first, int steps) {
  for (int t = first; t < steps; ++t)
    ALL u[(t + 1) % 3][i][j] = u[t % 3][i][j];
}

[[stencil::kernel]] void point(float *u, int at) {
  ALL u[i * 6 + j] *= 2;
  u[at] = 0;
}
