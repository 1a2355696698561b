// An array of structs whose members differ in type, copied cell by cell.
#include <stdio.h>

enum { NX = 9, NY = 12 };

typedef struct {
  float heat;
  int is_wall;
  float conductance[2];
  unsigned char age;
} Cell;

static Cell front[NX][NY], back[NX][NY];

int main(void) {
  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++) {
      int h = 17 * i * i + 29 * j * j + 5 * i * j;
      Cell cell = {h % 43 / 21.0f - 1, h % 5 == 0,
                   {h % 7 / 30.0f, h % 11 / 50.0f}, 248 + h % 8};
      front[i][j] = back[i][j] = cell;
    }

  Cell(*now)[NY] = front, (*next)[NY] = back;
#pragma stencil name(cells)
  for (int t = 0; t < 3; t++) {
    for (int i = 1; i < NX - 1; i++)
      for (int j = 1; j < NY - 1; j++) {
        Cell cell = now[i][j];
        if (!cell.is_wall)
          cell.heat +=
              cell.conductance[0] * (now[i - 1][j].heat + now[i + 1][j].heat) +
              cell.conductance[1] * (now[i][j - 1].heat + now[i][j + 1].heat);
        cell.age++;
        next[i][j] = cell;
      }
    Cell(*old)[NY] = now;
    now = next;
    next = old;
  }

  for (int i = 0; i < NX; i++)
    for (int j = 0; j < NY; j++)
      printf("%.9g\n%.9g\n%.9g\n", now[i][j].heat, next[i][j].heat,
             now[i][j].age / 256.0f);
  return 0;
}
