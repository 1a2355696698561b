// An acoustic wave, whose stencil has radius R. Residuals are injected, and
// traces recorded, at RECEIVERS places between the grid's points.
#include <math.h>

enum { ROOM = RECEIVERS ? RECEIVERS : 1 };
static const float weights[5][5] = {
    [1] = {-2, 1},
    [2] = {-5.0f / 2, 4.0f / 3, -1.0f / 12},
    [4] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560}};
static float u[2][N][N][DEPTH], velocity[N][N][DEPTH], damping[N][N][DEPTH];
static float at[ROOM][3], residual[STEPS][ROOM], trace[STEPS][ROOM];

typedef float (*Field)[N][DEPTH];

typedef struct {
  int i, j, k, isInside;
  float weight;
} Corner;

static float hat(float place, int node) { return 1 - fabsf(place - node); }

static Corner cornerOf(const float *place, int di, int dj, int dk) {
  const int i = (int)floorf(place[0]) + di, j = (int)floorf(place[1]) + dj,
            k = (int)floorf(place[2]) + dk;
  return (Corner){i, j, k,
                  i >= 0 && i < N && j >= 0 && j < N && k >= 0 && k < DEPTH,
                  hat(place[0], i) * hat(place[1], j) * hat(place[2], k)};
}

static void inject(Field field, const float *place, float amount) {
  for (int di = 0; di < 2; di++)
    for (int dj = 0; dj < 2; dj++)
      for (int dk = 0; dk < 2; dk++) {
        const Corner c = cornerOf(place, di, dj, dk);
        if (c.isInside)
          field[c.i][c.j][c.k] += velocity[c.i][c.j][c.k] * c.weight * amount;
      }
}

static float sample(Field field, const float *place) {
  float sum = 0;
  for (int di = 0; di < 2; di++)
    for (int dj = 0; dj < 2; dj++)
      for (int dk = 0; dk < 2; dk++) {
        const Corner c = cornerOf(place, di, dj, dk);
        if (c.isInside)
          sum += c.weight * field[c.i][c.j][c.k];
      }
  return sum;
}

static void advance(Field next, Field now) {
  for (int i = R; i < N - R; i++)
    for (int j = R; j < N - R; j++)
      for (int k = R; k < DEPTH - R; k++) {
        float laplacian = 3 * weights[R][0] * now[i][j][k];
        for (int d = 1; d <= R; d++)
          laplacian += weights[R][d] *
                       (now[i - d][j][k] + now[i + d][j][k] + now[i][j - d][k] +
                        now[i][j + d][k] + now[i][j][k - d] + now[i][j][k + d]);
        next[i][j][k] = damping[i][j][k] *
                        (2 * now[i][j][k] - damping[i][j][k] * next[i][j][k] +
                         velocity[i][j][k] * laplacian);
      }
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < DEPTH; k++) {
        velocity[i][j][k] = 0.02f + 0.001f * ((i + 3 * j + k) % 17);
        damping[i][j][k] = 0.99f;
      }
  // A square array of receivers covers the surface.
  const int side = (int)ceil(sqrt(ROOM));
  for (int r = 0; r < RECEIVERS; r++) {
    at[r][0] = (r / side + 0.45f) * N / side;
    at[r][1] = (r % side + 0.3f) * N / side;
    at[r][2] = 6.3f + 0.37f * (r % 7);
    for (int t = 0; t < STEPS; t++)
      residual[t][r] = sinf(0.6f * t + 1.7f * r);
  }
#pragma stencil name(wave)
  for (int t = 0; t < STEPS; t++) {
    Field next = u[1 - t % 2];
    advance(next, u[t % 2]);
    for (int r = 0; r < RECEIVERS; r++)
      inject(next, at[r], residual[t][r]);
    for (int r = 0; r < RECEIVERS; r++)
      trace[t][r] = sample(next, at[r]);
  }
}
