// Mappings that only lowering can judge.
// RUN: split-file %s %t && cd %t
// DEFINE: %{map} = stencil-translate -o out --remarks

// Four columns of neighbours do not fit, so the first mapping loses in silence.
// RUN: %{map} reversed.c --fp=strict -- 2>&1 | FileCheck %s --check-prefix=STRICT \
// RUN:   --implicit-check-not=error --implicit-check-not=warning --implicit-check-not=distributing
// STRICT: remark: distributing {{.*}}axis 2 of 'b'

// A reversed column is streamed like any other.
// RUN: %{map} reversed.c --distribute=0,1 -- 2>&1 | FileCheck %s --check-prefix=REVERSED
// REVERSED: remark: distributing axis 0 of 'b' and axis 1 of 'b' over 6x6 PEs
// REVERSED: remark: sums over neighbours are not buffered, since

// Each neighbour sends one population, not all 19.
// RUN: %{map} d3q19.c -- 2>&1 | FileCheck %s --check-prefix=D3Q19
// D3Q19: remark: distributing axis 1 of 'f' and axis 2 of 'f' over 700x700 PEs

// Two stars outvote one lopsided stencil, so no array is shifted.
// RUN: stencil-translate lopsided.c --distribute=0,1 --tile=1x1 --emit=csl-stencil -- \
// RUN:   | FileCheck %s --check-prefix=LOPSIDED
// LOPSIDED-COUNT-3: csl_stencil.stream
// LOPSIDED-NOT: csl_stencil.prefetch

// Six columns of 'c' cannot stay on each PE, but the fast paths need not keep them.
// RUN: stencil-translate crowded.c -o out --distribute=0,1 --tile=1x1 -- 2>&1 | count 0

// Only the winner's IR is shown.
// RUN: stencil-translate reversed.c --fp=strict --print-after=stencil-distribute -o out -- 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONCE --implicit-check-not=After
// ONCE: // After stencil-distribute

// Receivers do not keep a mapping from using every PE.
// RUN: %{map} shot.c --fabric=24x24 -- 2>&1 | FileCheck %s --check-prefix=SHOT
// SHOT: remark: compared: axis 0 of 'u' and axis 1 of 'u' over 24x24 PEs
// SHOT: remark: distributing {{.*}} over 24x24 PEs

//--- reversed.c
enum { N = 6, Z = 2500 };
float a[N][N][Z], b[N][N][Z];
void mirror(void) {
#pragma stencil
  for (int i = 1; i < N - 1; ++i)
    for (int j = 1; j < N - 1; ++j)
      for (int k = 0; k < Z; ++k)
        b[i][j][k] = a[i - 1][j][Z - 1 - k] + a[i + 1][j][Z - 1 - k] +
                     a[i][j - 1][Z - 1 - k] + a[i][j + 1][Z - 1 - k];
}

//--- d3q19.c
enum { X = 700, Y = 700, Z = 64 };
static const int cx[19]={0,1,-1,0,0,0,0,1,-1,1,-1,1,-1,1,-1,0,0,0,0};
static const int cy[19]={0,0,0,1,-1,0,0,1,-1,-1,1,0,0,0,0,1,-1,1,-1};
static const int cz[19]={0,0,0,0,0,1,-1,0,0,0,0,1,-1,-1,1,1,-1,-1,1};
static const float w[19]={1.f/3,1.f/18,1.f/18,1.f/18,1.f/18,1.f/18,1.f/18,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36,1.f/36};
void collide(float (*f)[X][Y][Z], float (*g)[X][Y][Z], int steps) {
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < X-1; ++i)
    for (int j = 1; j < Y-1; ++j)
    for (int k = 1; k < Z-1; ++k) {
      float p[19], rho=0, ux=0,uy=0,uz=0;
      for (int q=0;q<19;++q){ p[q]=f[q][i-cx[q]][j-cy[q]][k-cz[q]]; rho+=p[q]; ux+=cx[q]*p[q]; uy+=cy[q]*p[q]; uz+=cz[q]*p[q];}
      ux/=rho;uy/=rho;uz/=rho;
      float uu=1.5f*(ux*ux+uy*uy+uz*uz);
      for (int q=0;q<19;++q){ float cu=3*(cx[q]*ux+cy[q]*uy+cz[q]*uz); g[q][i][j][k]=p[q]+1.2f*(w[q]*rho*(1+cu+0.5f*cu*cu-uu)-p[q]);}
    }
    float (*o)[X][Y][Z]=f; f=g; g=o;
  }
}

//--- lopsided.c
enum { N = 12, Z = 40 };
float u[N][N][Z], v[N][N][Z], w[N][N][Z];
#define STAR(a) a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k]
#define POINTS(edge)                                                           \
  for (int i = edge; i < N - 2; ++i)                                           \
    for (int j = edge; j < N - 2; ++j)                                         \
      for (int k = 0; k < Z; ++k)
void three(void) {
#pragma stencil
  for (int t = 0; t < 4; ++t) {
    POINTS(3) v[i][j][k] = STAR(u);
    POINTS(3) w[i][j][k] = STAR(v);
    POINTS(2) u[i][j][k] = w[i - 1][j][k] + w[i - 2][j][k] + w[i][j + 2][k];
  }
}

//--- crowded.c
enum { N = 6, Z = 1800 };
float a[N][N][Z], c[N][N][Z];
#define SCALE(from)                                                            \
  for (int i = 1; i < N - 1; ++i)                                              \
    for (int j = 0; j < N; ++j)                                                \
      for (int k = from; k < Z; ++k)                                           \
        a[i][j][k] *= c[i - 1][j][k] * c[i + 1][j][k];
void scale(int steps) {
#pragma stencil
  for (int t = 0; t < steps; ++t) {
    SCALE(0) SCALE(1) SCALE(2)
  }
}

//--- shot.c
enum { N = 24, Z = 48, RECEIVERS = 32 };
float trace[3][RECEIVERS];
int at[RECEIVERS][3];
void shot(float (*u)[N][Z], float (*v)[N][Z]) {
#pragma stencil
  for (int t = 0; t < 3; ++t) {
    for (int i = 4; i < N - 4; ++i)
      for (int j = 4; j < N - 4; ++j)
        for (int k = 4; k < Z - 4; ++k) {
          float sum = u[i][j][k];
          for (int r = 1; r <= 4; ++r)
            sum += (u[i - r][j][k] + u[i + r][j][k] + u[i][j - r][k] +
                    u[i][j + r][k] + u[i][j][k - r] + u[i][j][k + r]) / r;
          v[i][j][k] = sum - v[i][j][k];
        }
    for (int r = 0; r < RECEIVERS; ++r)
      trace[t][r] = v[at[r][0]][at[r][1]][at[r][2]];
    float(*old)[N][Z] = u;
    u = v;
    v = old;
  }
}
