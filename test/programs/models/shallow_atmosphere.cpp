// A slice of atmosphere in the manner of miniWeather: variables outermost in
// flat arrays, periodic halos two cells deep, fluxes on a staggered grid from a
// small stencil array, a background profile, and a loop ended by the time.
#include <cstdio>
#include <vector>

constexpr int nx = 14, nz = 6, hs = 2, vars = 3;
constexpr int row = nx + 2 * hs, plane = row * nz;

static void setHalos(float *state) {
  for (int v = 0; v < vars; v++)
    for (int k = 0; k < nz; k++) {
      float *line = state + v * plane + k * row;
      line[0] = line[nx];
      line[1] = line[nx + 1];
      line[nx + hs] = line[hs];
      line[nx + hs + 1] = line[hs + 1];
    }
}

static void computeFluxes(const float *state, const float *background,
                          float *flux) {
  float cells[4], values[vars], slopes[vars];
  for (int k = 0; k < nz; k++)
    for (int i = 0; i <= nx; i++) {
      for (int v = 0; v < vars; v++) {
        for (int s = 0; s < 4; s++)
          cells[s] = state[v * plane + k * row + i + s];
        values[v] = (7 * (cells[1] + cells[2]) - cells[0] - cells[3]) / 12;
        slopes[v] = cells[3] - cells[0] + 3 * (cells[1] - cells[2]);
      }
      const float density = values[0] + background[k];
      const float wind = values[1] / density;
      const int face = k * (nx + 1) + i, faces = nz * (nx + 1);
      flux[face] = density * wind + 0.02f * slopes[0];
      flux[faces + face] =
          density * wind * wind + 0.4f * values[2] + 0.02f * slopes[1];
      flux[2 * faces + face] = wind * values[2] + 0.02f * slopes[2];
    }
}

static void advance(const float *start, float *forcing, float *out,
                    const float *background, float *flux, float dt) {
  setHalos(forcing);
  computeFluxes(forcing, background, flux);
  for (int v = 0; v < vars; v++)
    for (int k = 0; k < nz; k++)
      for (int i = 0; i < nx; i++) {
        const int cell = v * plane + k * row + i + hs;
        const int face = (v * nz + k) * (nx + 1) + i;
        out[cell] = start[cell] - dt * (flux[face + 1] - flux[face]);
      }
}

int main() {
  std::vector<float> state(vars * plane), stage(vars * plane);
  std::vector<float> flux(vars * nz * (nx + 1)), background(nz);
  for (int n = 0; n < vars * plane; n++)
    state[n] = (n * n + 7 * n) % 41 / 40.0f - 0.5f;
  for (int k = 0; k < nz; k++)
    background[k] = 3 - 0.2f * k;

  float time = 0, end = 0.7f, dt = 0.2f;
#pragma stencil name(atmosphere)
  while (time < end) {
    if (time + dt > end)
      dt = end - time + 1e-3f;
    advance(state.data(), state.data(), stage.data(), background.data(),
            flux.data(), dt / 2);
    advance(state.data(), stage.data(), state.data(), background.data(),
            flux.data(), dt);
    time += dt;
  }

  for (float value : state)
    std::printf("%.9g\n", value);
  std::printf("%.9g\n%.9g\n", time, dt);
}
