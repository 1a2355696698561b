// Heat in a bar, with one slab of it, and one wafer, for each MPI rank.
// RUN: %python %S/same.py %s --ranks=3 --stops=12 --bytes=4500
#include <mpi.h>
#include <stdio.h>

enum { NX = 8, NY = 6, NZ = 5, PLANE = NY * NZ, STEPS = 6 };
static float u[NX][NY][NZ], v[NX][NY][NZ];

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int above = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
  u[NX - 2][3][2] = 4096 * (rank + 1);

#pragma stencil
  for (int step = 0; step < STEPS; step++) {
    MPI_Sendrecv(u[NX - 2], PLANE, MPI_FLOAT, above, 0, u[0], PLANE, MPI_FLOAT,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(u[1], PLANE, MPI_FLOAT, below, 1, u[NX - 1], PLANE, MPI_FLOAT,
                 above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    float heat = 0;
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++) {
          v[i][j][k] = 0.25f * u[i][j][k] +
                       0.125f * (u[i - 1][j][k] + u[i + 1][j][k] +
                                 u[i][j - 1][k] + u[i][j + 1][k] +
                                 u[i][j][k - 1] + u[i][j][k + 1]);
          heat += v[i][j][k];
        }
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          u[i][j][k] = v[i][j][k];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
      printf("step %d: %g\n", step, heat);
  }
  MPI_Finalize();
}
