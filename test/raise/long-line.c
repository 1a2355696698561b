// RUN: stencil-translate %s --emit=stencil --remarks -- -DN=1000000000 2>&1 | FileCheck %s
// CHECK: distributing axis 0 of 'next' over 755x1170 PEs, in tiles of 1133x1
// CHECK: stencil.fold = 755

void diffuse(const float *u, float *next) {
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    next[i] = 0.5f * u[i] + 0.25f * (u[i - 1] + u[i + 1]);
}
