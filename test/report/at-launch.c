// A kernel that is made at its launch gives its report and its warnings then. The
// report's bytes are those that the launch copies.
// RUN: rm -rf %t && mkdir %t && cd %t && export XDG_CACHE_HOME=%t
// RUN: stencil-translate %s -o out --bind-at-launch --distribute=0,1 --report=json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEFERRED
// DEFERRED: remark: this kernel is made at its launch, which will write its report
// RUN: clang out/at-launch.host.c $(pkg-config --cflags --libs stencil-runtime)
// RUN: STENCIL_REPORT=launch ./a.out 2>&1 | FileCheck %s
// RUN: rm scale-*.json && ./a.out 2>&1 | FileCheck %s
// CHECK: at-launch.c:{{.*}} warning: this kernel uses 16 PEs
// CHECK: the report on kernel 'scale' is in scale-{{[0-9a-f]+}}.json
// RUN: %python -c 'import glob, json; \
// RUN:   run = json.load(open(glob.glob("scale-*.json")[0]))["kernels"][0]["run"]; \
// RUN:   copied = json.load(open("launch"))["copied_bytes"]; \
// RUN:   assert 0 <= copied - run["bytes_in"] - run["bytes_out"] < 100; \
// RUN:   assert run["largest"] == "load"'

float a[4][4][3000], b[4][4][3000];

int main(int argc, char **argv) {
  int n = 3 + argc;
#pragma stencil name(scale)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < 3000; k++)
        b[i][j][k] += 0.5f * a[i][j][k];
}
