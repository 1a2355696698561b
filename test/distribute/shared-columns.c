// Four sums along one arm cost more to stream than its columns do to fetch,
// unless the columns are too tall for that, or streaming is forced.
// DEFINE: %{emit} = stencil-translate %s --emit=csl-stencil --distribute=0,1 --tile=1x1
// RUN: %{emit} -- -DNZ=50 | FileCheck %s --check-prefix=FETCH --implicit-check-not=csl_stencil.stream
// RUN: %{emit} -- -DNZ=500 | FileCheck %s --check-prefix=STREAM
// RUN: %{emit} --exchange=streamed -- -DNZ=50 | FileCheck %s --check-prefix=STREAM
// FETCH: csl_stencil.prefetch
// STREAM-COUNT-4: csl_stencil.stream

float u[12][4][NZ], v[12][4][NZ], weight[12][4][4][NZ];

[[stencil::kernel]] void smooth(void) {
  for (int i = 4; i < 8; i++)
    for (int j = 0; j < 4; j++)
      for (int k = 0; k < NZ; k++) {
        float sum = 0;
        for (int d = 1; d <= 4; d++)
          sum += weight[i][j][d - 1][k] * (u[i - d][j][k] + u[i + d][j][k]);
        v[i][j][k] = sum;
      }
}
