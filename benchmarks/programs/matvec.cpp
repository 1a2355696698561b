// Every column is multiplied by one NZ x NZ matrix at each step.
#include <utility>

static float matrix[NZ][NZ], a[NX][NY][NZ], b[NX][NY][NZ];

int main() {
  for (int row = 0; row < NZ; ++row)
    for (int k = 0; k < NZ; ++k)
      matrix[row][k] = float((3 * row + 5 * k) % 7) / (3 * NZ);
  for (int i = 0; i < NX; ++i)
    for (int j = 0; j < NY; ++j)
      for (int k = 0; k < NZ; ++k)
        a[i][j][k] = float((i + 2 * j + 3 * k) % 11);

  auto *x = a, *y = b;
#pragma stencil name(matvec)
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NY; ++j)
        for (int row = 0; row < NZ; ++row) {
          float sum = 0;
          for (int k = 0; k < NZ; ++k)
            sum += matrix[row][k] * x[i][j][k];
          y[i][j][row] = sum;
        }
    std::swap(x, y);
  }
}
