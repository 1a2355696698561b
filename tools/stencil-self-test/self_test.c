// The kernels of stencil-self-test: each kind of traffic on the fabric, and each
// kind of arithmetic. STENCIL_CHECK does the comparing.
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NX = 8, NY = 8, NZ = 12 };
static float a[NX][NY][NZ], b[NX][NY][NZ];
static int cells[NX][NY];
static signed char flags[NX][NY][NZ];
static _Float16 narrow[NX][NY][NZ];

// Halos of depth two, and buffers that trade places.
static void star(int steps, float weight) {
  float (*u)[NY][NZ] = a, (*v)[NY][NZ] = b;
#pragma stencil name(star)
  for (int t = 0; t < steps; t++) {
    for (int i = 2; i < NX - 2; i++)
      for (int j = 2; j < NY - 2; j++)
        for (int k = 1; k < NZ - 1; k++)
          v[i][j][k] = weight * (u[i - 1][j][k] + u[i + 1][j][k]) +
                       0.1f * (u[i][j - 2][k] + u[i][j + 2][k]) +
                       0.3f * u[i][j][k - 1] - 0.2f * u[i][j][k + 1];
    float (*old)[NY][NZ] = u;
    u = v;
    v = old;
  }
}

// Diagonal neighbours, and scalar arithmetic.
static void box(void) {
#pragma stencil name(box)
  for (int i = 1; i < NX - 1; i++)
    for (int j = 1; j < NY - 1; j++)
      for (int k = 0; k < NZ; k++)
        b[i][j][k] = a[i - 1][j + 1][k] / (2 + fabsf(a[i + 1][j - 1][k]));
}

// A loop that a reduction over all PEs ends.
static int converge(float tolerance) {
  int rounds = 0;
  float largest = 1;
#pragma stencil name(converge)
  while (largest > tolerance) {
    largest = 0;
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++)
        for (int k = 0; k < NZ; k++) {
          a[i][j][k] *= 0.5f;
          largest = fmaxf(largest, a[i][j][k]);
        }
    rounds++;
  }
  return rounds;
}

// Integers, and a branch on the data.
static int count(void) {
  int rises = 0;
#pragma stencil name(count)
  for (int i = 1; i < NX; i++)
    for (int j = 0; j < NY; j++)
      if (cells[i][j] > cells[i - 1][j])
        rises += cells[i][j];
  return rises;
}

// On one column a PE: the multicast and its switches, streamed or buffered
// sums, and every kind of all-reduce.
static unsigned columns(void) {
  float total = 0;
  unsigned any = 0, most = 0;
#pragma stencil name(columns)
  for (int t = 0; t < 2; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 0; k < NZ; k++)
          b[i][j][k] = 0.25f * (a[i - 1][j][k] + a[i + 1][j][k] +
                                a[i][j - 1][k] + a[i][j + 1][k]);
    for (int i = 2; i < NX - 2; i++)
      for (int j = 0; j < NY; j++) {
        for (int k = 0; k < NZ; k++)
          a[i][j][k] = 0.5f * (b[i - 2][j][k] + b[i + 2][j][k]);
        unsigned cell = (unsigned)cells[i][j];
        total += fabsf(a[i][j][0]);
        any |= cell << 12;
        most = cell > most ? cell : most;
      }
  }
  return any ^ most ^ (total > 0);
}

// On short columns: descriptors that stay in registers, and sends that the
// queues must hold. Two floats are the most on the WSE-2, and six on the WSE-3.
static void rounds(int steps) {
#pragma stencil name(rounds)
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 0; k < 2; k++)
          b[i][j][k] = 0.25f * (a[i - 1][j][k] + a[i + 1][j][k] +
                                a[i][j - 1][k] + a[i][j + 1][k]);
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 0; k < 6; k++)
          a[i][j][k] = b[i - 1][j][k] * b[i + 1][j][k] +
                       b[i][j - 1][k] * b[i][j + 1][k];
  }
}

// Doubles, which the PEs do in 64-bit integers, and a large angle.
static int ticks(double dt) {
  int digits = 0;
#pragma stencil name(ticks)
  for (double t = 0; t < 1; t += dt) {
    digits ^= (int)(fmod(sqrt(t / 3), 1e-7) * 1e16);
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++)
        b[i][j][0] = sinf(a[i][j][0] * 0x1p30f);
  }
  return digits;
}

// 16-bit operations on the halves of floats: masks, a count, and the functions.
static int halves(void) {
  int odd = 0;
#pragma stencil name(halves)
  for (int i = 1; i < NX; i++)
    for (int j = 0; j < NY; j++)
      for (int k = 0; k < NZ; k++) {
        float x = a[i][j][k], west = a[i - 1][j][k];
        b[i][j][k] = (x < west ? logf(2 + x) : sqrtf(2 - x)) / (3 + cosf(x)) +
                     expf(west) + (float)flags[i][j][k];
        odd += (flags[i][j][k] | flags[i - 1][j][k]) & 1;
      }
  return odd;
}

// Floats of 16 bits, and the rest of <math>.
static void functions(void) {
#pragma stencil name(functions)
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++) {
      for (int k = 0; k < NZ; k++)
        narrow[i][j][k] =
            __builtin_fmaxf16(__builtin_fabsf16(narrow[i][j][k]), (_Float16)2);
      float x = a[i][j][0], odd = x > 0 ? INFINITY : x < -0.5f ? NAN : x;
      b[i][j][0] = floorf(4 * x) + ceilf(3 * x) + tanhf(x);
      b[i][j][1] = powf(x - 2, 3 + (float)(i % 2)) + log2f(2 + x);
      b[i][j][2] = cbrtf(x) + fmodf(9 + x, 0.75f);
      b[i][j][3] = (float)(!!isnan(odd) + 2 * !!isinf(odd) + 4 * !!isfinite(odd));
    }
}

// A periodic grid, and a host statement for which the kernel stops and goes on.
static void stops(int steps) {
#pragma stencil name(stops)
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++)
        for (int k = 0; k < NZ; k++)
          b[i][j][k] += a[(i + 1) % NX][j][k] + a[0][j][k];
    a[1][2][3] = b[4][5][6] + (float)atoi("1");
  }
}

int main(int argc, char **argv) {
  unsigned state = 1;
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      for (int k = 0; k < NZ; k++) {
        state = state * 1664525u + 1013904223u;
        a[i][j][k] = (float)(state >> 20) / 2048 - 1;
        flags[i][j][k] = (signed char)(state >> 29);
        narrow[i][j][k] = (_Float16)(flags[i][j][k] - 4);
        cells[i][j] = (int)(state >> 24) - 128;
      }

  // Twice, since a second launch finds what the first one left on the device.
  for (int launch = 1; argc == 2 && launch <= 2; launch++) {
    if (strcmp(argv[1], "star") == 0)
      star(launch + 1, 0.2f);
    else if (strcmp(argv[1], "box") == 0)
      box();
    else if (strcmp(argv[1], "converge") == 0)
      converge(0.1f / (float)(launch * launch));
    else if (strcmp(argv[1], "columns") == 0)
      columns();
    else if (strcmp(argv[1], "rounds") == 0)
      rounds(2 * launch + 1);
    else if (strcmp(argv[1], "halves") == 0)
      halves();
    else if (strcmp(argv[1], "functions") == 0)
      functions();
    else if (strcmp(argv[1], "stops") == 0)
      stops(launch + 1);
    else if (strcmp(argv[1], "ticks") == 0)
      ticks(0.1 * launch);
    else
      count();
  }
  return argc != 2;
}
