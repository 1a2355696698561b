// Heat flows along a bar that is cut into one slab for each MPI rank, and so for
// each wafer.
#include <mpi.h>
#include <stdio.h>

// Planes 0 and NX + 1 hold copies of the neighbours' end planes.
enum { NX = 6, NY = 8, NZ = 32, STEPS = 30 };
static float a[NX + 2][NY][NZ], b[NX + 2][NY][NZ];

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  if (rank == 0)
    a[NX][NY / 2][NZ / 2] = 1000;

  float (*u)[NY][NZ] = a, (*next)[NY][NZ] = b;
#pragma stencil name(heat)
  for (int t = 0; t < STEPS; t++) {
    MPI_Sendrecv(u[NX], NY * NZ, MPI_FLOAT, right, 0, u[0], NY * NZ, MPI_FLOAT, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(u[1], NY * NZ, MPI_FLOAT, left, 1, u[NX + 1], NY * NZ, MPI_FLOAT, right, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 1; i <= NX; i++)
      for (int j = 1; j < NY - 1; j++)
        for (int k = 1; k < NZ - 1; k++)
          next[i][j][k] = 0.4f * u[i][j][k] +
                          0.1f * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                                  u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]);
    float (*old)[NY][NZ] = u;
    u = next;
    next = old;
  }

  if (rank == ranks - 1)
    printf("%.3f has reached rank %d\n", u[1][NY / 2][NZ / 2], rank);
  MPI_Finalize();
}
