// DEFINE: %{map} = stencil-translate %s --emit=stencil --remarks

// RUN: %{map} -- -DX=740 -DY=980 -DZ=400 2>&1 | FileCheck %s --check-prefix=WAFER
// WAFER: distributing axis 0 of 'u' and axis 1 of 'u' over 740x980 PEs, in tiles of 1x1

// The longer axis goes along the longer side of the wafer.
// RUN: %{map} -- -DX=980 -DY=740 -DZ=400 2>&1 | FileCheck %s --check-prefix=TURNED
// TURNED: distributing axis 1 of 'u' and axis 0 of 'u' over 740x980 PEs

// RUN: %{map} -- -DX=2000 -DY=2000 -DZ=200 2>&1 | FileCheck %s --check-prefix=TILED
// TILED: over 667x1000 PEs, in tiles of 3x2

// A term that is negated is summed on arrival like any other, so the short axis is
// still the column.
// RUN: %{map} -- -DX=700 -DY=700 -DZ=600 -DSIGN=- 2>&1 | FileCheck %s --check-prefix=NEGATED
// NEGATED: distributing axis 0 of 'u' and axis 1 of 'u'

// One axis may wind through all the rows.
// RUN: %{map} --fabric=2x3 -- -DX=8 -DY=12 -DZ=100 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: distributing axis 2 of 'u' over 2x3 PEs, in tiles of 17x1

// RUN: %{map} --distribute=2,0 --tile=2x5 -- -DX=20 -DY=30 -DZ=8 2>&1 | FileCheck %s --check-prefix=FORCED
// FORCED: distributing axis 2 of 'u' and axis 0 of 'u' over 4x4 PEs, in tiles of 2x5

// RUN: not %{map} -- -DX=8000 -DY=8000 -DZ=200 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: the grid does not fit the memory of 755x1170 PEs: a tile of {{.*}} needs {{[0-9]+}} bytes, and a PE has 49152
// HUGE: note: bytes on each PE:
// HUGE-DAG: {{[0-9]+}} 'u'
// HUGE-DAG: {{[0-9]+}} 'v'
// HUGE: note: the largest grid that would fit has {{[0-9]+x[0-9]+}} points along the distributed axes

// RUN: not %{map} --distribute=0,1 --tile=20x20 -- -DX=40 -DY=40 -DZ=100 2>&1 | FileCheck %s --check-prefix=TILE
// TILE: error: a tile of 20x20 needs {{[0-9]+}} bytes, and a PE has 49152
// TILE: note: a tile of {{.*}} would fit

// RUN: not %{map} --fabric=4x4 --tile=1x1 -- -DX=8 -DY=8 -DZ=8 2>&1 | FileCheck %s --check-prefix=PES
// PES: error: a tile of 1x1 needs 8x8 PEs, but the fabric has 4x4

#ifndef SIGN
#define SIGN
#endif

void smooth(float (*u)[Y][Z], float (*v)[Y][Z], int steps) {
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < X - 1; ++i)
      for (int j = 1; j < Y - 1; ++j)
        for (int k = 1; k < Z - 1; ++k)
          v[i][j][k] = 0.16f * (SIGN u[i - 1][j][k] + SIGN u[i + 1][j][k] +
                                u[i][j - 1][k] + u[i][j + 1][k] +
                                u[i][j][k - 1] + u[i][j][k + 1]);
    float(*old)[Y][Z] = u;
    u = v;
    v = old;
  }
}
