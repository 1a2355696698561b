// Lists in several styles: structs of coordinates, a window of four points a side,
// one that leaves the grid, a count known at run time, and a trace that is added to.
#include <cmath>
#include <cstdio>
#include <utility>

constexpr int NX = 11, NY = 9, NT = 4, MOST = 7;
struct Station {
  float x, y, gain;
};
static float a[NX][NY], b[NX][NY], speed[NX][NY];
static Station stations[MOST];
static int cell[MOST + 1][2];
static float signal[MOST][NT], stack[MOST], peak[MOST + 1], taps[4] = {-0.1f, 0.6f, 0.6f, -0.1f};

static void run(int count, double spacing) {
  auto u = a, v = b;
#pragma stencil
  for (int t = 0; t < NT; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        v[i][j] = u[i][j] + speed[i][j] * (u[i - 1][j] + u[i][j + 1] - 2 * u[i][j]);
    for (int s = 0; s < count; s++) {
      int i0 = (int)std::floor(stations[s].x / spacing) - 1;
      int j0 = (int)std::floor(stations[s].y / spacing) - 1;
      for (int di = 0; di < 4; di++)
        for (int dj = 0; dj < 4; dj++) {
          int i = i0 + di, j = j0 + dj;
          if (i >= 0 && i < NX && j >= 0 && j < NY) {
            v[i][j] += speed[i][j] * taps[di] * taps[dj] * signal[s][t];
            stack[s] += stations[s].gain * taps[di] * u[i][j] / (s + 1);
          }
        }
    }
    // One cell a point, so anything may be done with it.
    for (int r = 1; r <= MOST; r++) {
      float &here = v[cell[r][0]][cell[r][1]];
      peak[r] = std::fmax(peak[r], here * here);
      if (here > 1)
        here = 1 + 0.1f * r;
    }
    std::swap(u, v);
  }
}

int main(int argc, char **) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++) {
      a[i][j] = b[i][j] = (i * 7 + j * j) % 11 / 6.0f;
      speed[i][j] = 0.1f + 0.01f * i + 0.02f * j;
    }
  for (int s = 0; s < MOST; s++) {
    stations[s] = {0.53f * s - 0.2f, 2.6f - 0.45f * s, 1 + 0.5f * s};
    stack[s] = s;
    cell[s + 1][0] = s * s % NX, cell[s + 1][1] = s / 2 * 2;
    for (int t = 0; t < NT; t++)
      signal[s][t] = 3 * std::sin(s + 0.7f * t);
  }
  stations[2].x = -40;
  run(MOST - argc, 0.3);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      std::printf("%.9g %.9g\n", a[i][j], b[i][j]);
  for (int s = 0; s < MOST; s++)
    std::printf("%.9g %.9g\n", stack[s], peak[s + 1]);
}
