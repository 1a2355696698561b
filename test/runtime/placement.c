// run.py puts coarse levels and a folded line where the kernel looks for them.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: stencil-translate %s -o out --tile=1 --fabric=4x6 --
// RUN: FileCheck %s < out/coarsen/kernel.json
// RUN: %python -c "import numpy as np; np.savez('in.npz', fine=np.arange(18.) ** 2, coarse=np.arange(10.))"
// RUN: csl-sim exec -- cs_python out/coarsen/run.py in.npz out.npz
// RUN: %python -c "import numpy as np; print(*np.load('out.npz')['coarse'].astype(int))" | FileCheck %s --check-prefix=RESULT

// CHECK-DAG: "folded": true
// CHECK-DAG: "pitch": 2
// CHECK-DAG: "format": 3
// RESULT: 0 4 9 14 19 24 29 34 39 9

float fine[18], coarse[10];

void coarsen(void) {
#pragma stencil
  for (int i = 1; i < 9; ++i)
    coarse[i] += fine[2 * i] - fine[2 * i - 1];
}
