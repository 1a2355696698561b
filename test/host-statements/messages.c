// MPI's calls move only their buffers, whatever their datatypes.
// RUN: %python %S/same.py %s --ranks=2 --stops=9 --bytes=1500 --gcc --check
#include <mpi.h>
#include <stdio.h>

enum { NX = 10, NY = 40 };
static float u[NX][NY], v[NX][NY];
static MPI_Datatype column;
static MPI_Request requests[2];
static int rank;

static void post(float (*field)[NY]) {
  MPI_Irecv(&field[0][0], 1, column, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&field[0][NY - 1], 1, column, 1 - rank, 0, MPI_COMM_WORLD,
            &requests[1]);
}

static float advect(float (*to)[NY], float (*from)[NY], int first, int end) {
  float total = 0;
  for (int i = 1; i < NX; i++)
    for (int j = first; j < end; j++)
      total += to[i][j] = 0.5f * (from[i][j - 1] + from[i - 1][j]);
  return total;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Type_vector(NX, 1, NY, MPI_FLOAT, &column);
  MPI_Type_commit(&column);
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      u[i][j] = v[i][j] = (i * i + 3 * j + 7 * rank) % 16;

  float(*now)[NY] = u, (*next)[NY] = v;
  float sum = 0;
#pragma stencil
  for (int step = 0; step < 3; step++) {
    post(now);
    float mine = advect(next, now, 2, NY), all;
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
    mine += advect(next, now, 1, 2);
    MPI_Allreduce(&mine, &all, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    sum += all;
    float(*spare)[NY] = now;
    now = next, next = spare;
  }

  for (int i = 0; i < NX && rank == 1; i++)
    printf("%g %g %g %g\n", sum, now[i][0], now[i][1], now[i][3]);
  MPI_Finalize();
}
