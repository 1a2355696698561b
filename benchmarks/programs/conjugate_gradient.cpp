// Conjugate gradients for a 7-point operator whose coefficients differ from
// column to column, on NX x NY x NZ unknowns inside a border of zeros.
using Field = float[NX + 2][NY + 2][NZ + 2];
static Field x, r, p, w;
static float c[7][NX + 2][NY + 2];

#define EACH_UNKNOWN                                                           \
  for (int i = 1; i <= NX; ++i)                                                \
    for (int j = 1; j <= NY; ++j)                                              \
      for (int k = 1; k <= NZ; ++k)

static float solve(float rho, float enough) {
#pragma stencil
  for (int step = 0; step < STEPS; ++step) {
    float eta = 0, next = 0;
    EACH_UNKNOWN {
      w[i][j][k] = c[0][i][j] * p[i - 1][j][k] + c[1][i][j] * p[i + 1][j][k] +
                   c[2][i][j] * p[i][j - 1][k] + c[3][i][j] * p[i][j + 1][k] +
                   c[4][i][j] * p[i][j][k - 1] + c[5][i][j] * p[i][j][k + 1] +
                   c[6][i][j] * p[i][j][k];
      eta += p[i][j][k] * w[i][j][k];
    }
    float alpha = rho / eta;
    EACH_UNKNOWN {
      x[i][j][k] += alpha * p[i][j][k];
      r[i][j][k] -= alpha * w[i][j][k];
      next += r[i][j][k] * r[i][j][k];
    }
    float beta = next / rho;
    rho = next;
    if (rho < enough)
      break;
    EACH_UNKNOWN p[i][j][k] = r[i][j][k] + beta * p[i][j][k];
  }
  return rho;
}

int main() {
  float rho = 0;
  EACH_UNKNOWN {
    for (int n = 0; n < 7; ++n)
      c[n][i][j] = n == 6 ? 6 : -1;
    p[i][j][k] = r[i][j][k] = float((7 * i + 3 * j + k * k) % 11) / 11;
    rho += r[i][j][k] * r[i][j][k];
  }
  return solve(rho, 1e-12f) > 0 ? 0 : 1;
}
