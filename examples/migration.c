// Reverse-time migration of a layered model with a fault. It makes its own
// survey, migrates it, and writes the picture migration.pgm.
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NX = 80, NZ = 54, SPONGE = 10, STEPS = 192, EVERY = 4 };
enum { SHOTS = 3, RECEIVERS = 29, SURFACE = SPONGE + 1 };

typedef float Field[NX][NZ];
// A model holds (velocity * dt / dx) squared.
static Field earth, guess, damping, image, snapshots[STEPS / EVERY];
static Field a, b;
static float (*now)[NZ] = a, (*before)[NZ] = b;
static float wavelet[STEPS], traces[STEPS][RECEIVERS];
static int shot_x[SHOTS], receiver_x[RECEIVERS];

static void silence(void) {
  memset(now, 0, sizeof(Field));
  memset(before, 0, sizeof(Field));
}

// The new field replaces the oldest one.
static void step(Field model) {
  for (int x = 2; x < NX - 2; x++)
    for (int z = 2; z < NZ - 2; z++) {
      float near = now[x - 1][z] + now[x + 1][z] + now[x][z - 1] + now[x][z + 1];
      float far = now[x - 2][z] + now[x + 2][z] + now[x][z - 2] + now[x][z + 2];
      float laplacian = 4.0f / 3 * near - far / 12 - 5 * now[x][z];
      before[x][z] = damping[x][z] * (2 * now[x][z] - damping[x][z] * before[x][z] +
                                      model[x][z] * laplacian);
    }
  float (*newest)[NZ] = before;
  before = now;
  now = newest;
}

static void migrate(void) {
#pragma stencil name(migration)
  for (int shot = 0; shot < SHOTS; shot++) {
    // What the receivers record over the real earth.
    silence();
    for (int t = 0; t < STEPS; t++) {
      step(earth);
      now[shot_x[shot]][SURFACE] += wavelet[t];
      for (int r = 0; r < RECEIVERS; r++)
        traces[t][r] = now[receiver_x[r]][SURFACE];
    }
    // The same shot in a guess with no layers. What it leaves is the echoes.
    silence();
    for (int t = 0; t < STEPS; t++) {
      step(guess);
      now[shot_x[shot]][SURFACE] += wavelet[t];
      for (int r = 0; r < RECEIVERS; r++)
        traces[t][r] -= now[receiver_x[r]][SURFACE];
      if (t % EVERY == 0)
        memcpy(snapshots[t / EVERY], now, sizeof(Field));
    }
    // Played backwards, an echo meets the shot where it was made.
    silence();
    for (int t = STEPS - 1; t >= 0; t--) {
      step(guess);
      for (int r = 0; r < RECEIVERS; r++)
        now[receiver_x[r]][SURFACE] += traces[t][r];
      if (t % EVERY == 0)
        for (int x = 0; x < NX; x++)
          for (int z = 0; z < NZ; z++)
            image[x][z] += snapshots[t / EVERY][x][z] * now[x][z];
    }
    printf("shot %d of %d\n", shot + 1, SHOTS);
  }
}

static float sponge(int i, int n) {
  float depth = fmaxf(0, SPONGE - fminf(i, n - 1 - i));
  return expf(-0.003f * depth * depth);
}

static void set_up(void) {
  for (int x = 0; x < NX; x++)
    for (int z = 0; z < NZ; z++) {
      int first = x < NX / 2 ? 22 : 26, second = 33 + x / 16;
      guess[x][z] = 0.2f;
      earth[x][z] = z < first ? 0.2f : z < second ? 0.22f : 0.25f;
      damping[x][z] = sponge(x, NX) * sponge(z, NZ);
    }
  for (int t = 0; t < STEPS; t++) {
    float phase = (t - 18) / 4.5f;
    wavelet[t] = (1 - 2 * phase * phase) * expf(-phase * phase);
  }
  for (int shot = 0; shot < SHOTS; shot++)
    shot_x[shot] = 22 + 18 * shot;
  for (int r = 0; r < RECEIVERS; r++)
    receiver_x[r] = SPONGE + 2 + 2 * r;
}

// A derivative in depth sharpens the layers, and a gain brightens the deep ones.
static float pixel(int x, int z) {
  return (image[x][z + 1] - image[x][z - 1]) * (z - SURFACE);
}

int main(void) {
  set_up();
  migrate();

  float brightest = 0;
  for (int x = SPONGE; x < NX - SPONGE; x++)
    for (int z = SURFACE; z < NZ - SPONGE; z++)
      brightest = fmaxf(brightest, fabsf(pixel(x, z)));
  FILE *picture = fopen("migration.pgm", "w");
  if (!picture) {
    perror("migration.pgm");
    return 1;
  }
  fprintf(picture, "P2 %d %d 255\n", NX - 2 * SPONGE, NZ - SPONGE - SURFACE);
  for (int z = SURFACE; z < NZ - SPONGE; z++)
    for (int x = SPONGE; x < NX - SPONGE; x++)
      fprintf(picture, "%ld\n", lrintf(127.5f + 127.5f * pixel(x, z) / brightest));
  return fclose(picture) != 0;
}
