// Two kernels make one document.
// RUN: stencil-translate %s --report=json --distribute=0,1 --tile=1x1 > %t.json
// RUN: %python -m json.tool --compact %t.json | FileCheck %s

float a[6][5][40], b[6][5][40];

[[stencil::kernel]] void upwind() {
  for (int t = 0; t < 10; ++t)
    for (int i = 1; i < 6; ++i)
      for (int j = 0; j < 5; ++j)
        for (int k = 0; k < 39; ++k)
          b[i][j][k] += a[i - 1][j][k] - a[i][j][k + 1];
}

[[stencil::kernel]] void settle(float limit) {
  while (a[1][1][1] > limit)
    for (int i = 0; i < 6; ++i)
      for (int j = 0; j < 5; ++j)
        for (int k = 0; k < 40; ++k)
          a[i][j][k] *= 0.5f;
}

// CHECK: {"assumed_clock_hz":850000000,"kernels":[{"fabric":[6,5],
// CHECK-SAME: {"axes":[0,1],"bytes":176,"name":"a","shape":[6,5,40]}
// CHECK-SAME: "name":"upwind"
// CHECK-SAME: "bound":{"arithmetic":19.5,"chain":0,"cycles":19.5,"sends":0,"wavelets":0}
// CHECK-SAME: "points":975,"points_per_pe":39
// CHECK-SAME: "steps":10
// CHECK-SAME: {"array":"a","irregular":false,"offsets":{{\[\[}}-1,0,0],[0,0,1]]}
// CHECK-SAME: "name":"settle"
// CHECK-SAME: "loop":{"column":3,"file":"{{.*}}json.cpp","line":16}
// CHECK-SAME: "steps":null
