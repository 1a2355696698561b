// The two levels' accesses start 64 elements apart, but that is no stride: the source
// declares rows of 63.
// RUN: stencil-translate %s -o %t
// RUN: %python -c 'import json; \
// RUN:   arrays = json.load(open("%t/step/kernel.json"))["arrays"]; \
// RUN:   assert [a["host"]["strides"] for a in arrays if a["name"] == "u"] == [[63, 7, 1]]'

float u[2][63], c[63];

void step(void) {
#pragma stencil
  {
    for (int i = 1; i < 8; i++)
      for (int j = 0; j < 6; j++)
        c[7 * i + j] = u[0][7 * i + j] + u[0][7 * i + (j < 1 ? 0 : j - 1)];
    for (int i = 1; i < 8; i++)
      for (int j = 1; j < 6; j++)
        u[1][7 * i + j] += c[7 * i + j];
  }
}
