// What the importer refuses. Each error is followed by a note with its remedy.
// RUN: not stencil-translate %s --emit=imported -- -std=c++20 -ferror-limit=0 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

float a[8][8], b[8][8];
#define GRID for (int i = 0; i < 8; ++i) for (int j = 0; j < 8; ++j)

// CHECK: :[[#@LINE+2]]:{{.*}} error: 'printf' is I/O
// CHECK: note: move it out of the region
[[stencil::kernel]] void prints() { std::printf("step\n"); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: {{.*}}I/O
[[stencil::kernel]] void streams() { std::cout << a[0][0]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a jump by 'goto'
[[stencil::kernel]] void jumps() { goto end; end:; }

void returns() {
#pragma stencil
  // CHECK: :[[#@LINE+2]]:{{.*}} error: this jump leaves the region
  // CHECK: note: set a flag and 'break' instead
  GRID if (a[i][j] > 0) return;
}

void breaks() {
  for (;;)
#pragma stencil
    // CHECK: :[[#@LINE+1]]:{{.*}} error: this jump leaves the region
    { break; }
}

float elsewhere(float);
// CHECK: :[[#@LINE+3]]:{{.*}} error: the definition of 'elsewhere' is not in this file
// CHECK: :[[#@LINE+4]]:{{.*}} note: inlined from this call to 'helper'
// CHECK: note: define 'elsewhere' in this file
float helper(float x) { return elsewhere(x); }

[[stencil::kernel]] void opaque() { GRID a[i][j] = helper(b[i][j]); }

// CHECK: :[[#@LINE+3]]:{{.*}} error: the library function 'rand' is not available
// CHECK: :[[#@LINE+1]]:{{.*}} note: expanded from macro 'NOISE'
#define NOISE std::rand()
[[stencil::kernel]] void noisy() { GRID a[i][j] = NOISE; }

// CHECK: :[[#@LINE+2]]:{{.*}} error: a kernel cannot end the program
// CHECK: :[[#@LINE+2]]:{{.*}} note: in the instantiation of 'exits<1>'
template <int N> [[stencil::kernel]] void exits() { std::exit(N); }
void instantiates() { exits<1>(); }

float *hottest;
void escapes() {
#pragma stencil
  // CHECK: :[[#@LINE+1]]:{{.*}} error: the address of an element that the data chooses escapes
  GRID if (a[i][j] > 1) hottest = &a[i][j];
}

// CHECK: :[[#@LINE+1]]:{{.*}} error: the pointer 'hottest' outlives the region
[[stencil::kernel]] void dangles() { float own[40]; hottest = own; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: only an array of numbers can be allocated
[[stencil::kernel]] void allocates() { float **rows = new float *[4]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this may free memory that the region did not allocate
[[stencil::kernel]] void releases(float *p) { std::free(p); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: std::vector<bool> packs its bits
[[stencil::kernel]] void masks(std::vector<bool> &wall) { a[0][0] = wall[0]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: an exception cannot be thrown
[[stencil::kernel]] void throws() { throw 1; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a 'try' block is not supported
[[stencil::kernel]] void catches() { try { a[0][0] = 1; } catch (...) {} }

// CHECK: :[[#@LINE+1]]:{{.*}} error: text is not supported
[[stencil::kernel]] void spells() { a[0][0] = "text"[1]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the type 'long double' is not supported
[[stencil::kernel]] void extends() { long double z; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the type '{{.*}}function{{.*}}' is not supported
[[stencil::kernel]] void erases(std::function<float()> &f) { a[0][0] = f(); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the function that 'f' points at is not known
[[stencil::kernel]] void points(float (*f)()) { a[0][0] = f(); }

struct Law { virtual float at() { return 1; } };
// CHECK: :[[#@LINE+1]]:{{.*}} error: the target of this virtual call is not known
[[stencil::kernel]] void dispatches(Law &law) { a[0][0] = law.at(); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: calls nest more than 64 deep
int forever(int n) { return n ? forever(a[0][1]) : 0; }
[[stencil::kernel]] void recurses(int n) { a[0][0] = forever(n); }

int several(int, ...) { return 0; }
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'several' takes a variable number of arguments
[[stencil::kernel]] void varies() { a[0][0] = several(1, 2); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the static variable 'calls' keeps its value
[[stencil::kernel]] void counts() { static int calls; ++calls; }

volatile float dial;
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'dial' is volatile
[[stencil::kernel]] void watches() { a[0][0] = dial; }

struct Timer { ~Timer() { b[0][0] = 1; } };
// CHECK: :[[#@LINE+1]]:{{.*}} error: an object of type 'Timer' has a destructor
[[stencil::kernel]] void times() { Timer timer; }

struct Packed { int low : 4; };
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'p.low' is a bit-field
[[stencil::kernel]] void unpacks(Packed p) { a[0][0] = p.low; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this cast reads memory as 'int'
[[stencil::kernel]] void puns() { GRID b[i][j] = ((int *)a)[i]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'memcpy' from 'float' to 'int' reads memory as another type
[[stencil::kernel]] void copiesBits(int *bits) { std::memcpy(bits, a, sizeof a); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this is supported only if the byte count is a whole number
[[stencil::kernel]] void copiesPart() { std::memcpy(b, a, 7); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'memset' needs a constant byte
[[stencil::kernel]] void sets(int byte) { std::memset(a, byte, sizeof a); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'push_back' of 'std::vector<float>' is not supported
[[stencil::kernel]] void grows(std::vector<float> &v) { v.push_back(1); }

using Owner = std::unique_ptr<float[]>;
// CHECK: :[[#@LINE+1]]:{{.*}} error: this assignment would free the elements
[[stencil::kernel]] void frees(Owner &p, Owner &q) { p = std::move(q); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'p' is left empty by a move
[[stencil::kernel]] void steals(Owner &p) { Owner own = std::move(p); }

[[stencil::kernel]] void outdates(std::vector<float> &v, int steps) {
  for (int t = 0; t < steps; ++t) {
    std::vector<float> fresh(64);
    const float *old = v.data();
    v.swap(fresh);
    // CHECK: :[[#@LINE+1]]:{{.*}} error: 'old' points into a vector that has been swapped
    a[0][t] = old[t];
  }
}

[[stencil::kernel]] void leaves(std::vector<float> &v) {
  std::vector<float> fresh(64);
  float *old = fresh.data();
  v = std::move(fresh);
  // CHECK: :[[#@LINE+1]]:{{.*}} error: 'old' points into a vector that has been swapped with, or moved from
  old[0] = 1;
}

struct Named { std::string name; float *data; };
// CHECK: :[[#@LINE+1]]:{{.*}} error: a member of type 'std::string' cannot be swapped
[[stencil::kernel]] void renames(Named &p, Named &q) { std::swap(p, q); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'fields', an array of 'Named', can only be indexed by a constant
[[stencil::kernel]] void picks(Named *fields) { fields[(int)a[0][0]].data[0] = 0; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the table of pointers 'rows' is indexed by a variable
[[stencil::kernel]] void permutes(float **rows, int n) { rows[n] = rows[0]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'first' and 'last' are not known to point into the same array
[[stencil::kernel]] void walks(float *first, float *last) { while (first < last) *first++ = 0; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the pointer 'p' is used before it is set
[[stencil::kernel]] void wild() { float *p; p[0] = 1; }

[[stencil::kernel]] void refers() {
  const float &top = std::max(a[0][0], b[0][0]);
  b[0][0] = 0;
  // CHECK: :[[#@LINE+1]]:{{.*}} error: a reference to one of several values is read after 'b' has changed
  a[1][1] = top;
}

// CHECK: :[[#@LINE+1]]:{{.*}} error: a reference to one of several values is read after 'a' has changed
void scale(const float &by) { GRID a[i][j] /= by; }
[[stencil::kernel]] void scales() { scale(std::max(a[0][0], 1.0f)); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this loop never ends
[[stencil::kernel]] void spins() { while (true) a[0][0] += 1; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a kernel cannot return a 'std::div_t'
[[stencil::kernel]] std::div_t builds() { return {1, 2}; }

float silent() {}
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'silent' returns no value
[[stencil::kernel]] void falls() { a[0][0] = silent(); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a jump out of an expression
[[stencil::kernel]] void leaps() { GRID a[i][j] = ({ if (i) continue; 1; }); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a loop's condition cannot declare
[[stencil::kernel]] void declares(int n) { while (int left = n--) a[0][0] += left; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: a conversion from 'float *' to 'long'
[[stencil::kernel]] long casts(float *p) { return (long)p; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this use of '<=>' is not supported
[[stencil::kernel]] void orders(int n) { (void)(n++ <=> 1); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the limits of this rotation are not known
[[stencil::kernel]] void turns(float *p, float *q, int n) { float *all[] = {p, q}; std::rotate(all, n ? all : all + 1, all + 2); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'memcpy' on 'float *' is not supported
[[stencil::kernel]] void copiesRows(float **p, float **q) { std::memcpy(p, q, 16); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the array has a negative length
[[stencil::kernel]] void shrinks() { std::vector<float> own(-1); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this writes through a null pointer
[[stencil::kernel]] void writesNull() { float *p = nullptr; *p = 1; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: this reads through a null pointer
[[stencil::kernel]] float readsNull() { float *p = nullptr; return *p; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: whether this pointer is null is not known
[[stencil::kernel]] void tests(float **rows, int n) { if (rows[n]) a[0][0] = 1; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: 'x' is not an array, but is used as one
[[stencil::kernel]] float strays(float x, int n) { return (&x)[n]; }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the pointer 'p' outlives 'own', whose address it is given
[[stencil::kernel]] void keeps(int n) { float *p = a[0]; if (n) { float own; p = &own; } }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the rows of 'rows' are indexed by a variable
[[stencil::kernel]] void trades(std::vector<std::vector<float>> &rows, int n) { rows[n].swap(rows[0]); }

// CHECK: :[[#@LINE+1]]:{{.*}} error: the number of rows in 'rows' is not known
[[stencil::kernel]] void counted(std::vector<float> *rows) { GRID rows[i][j] = 0; }

float later();
[[stencil::kernel]] void tooEarly() { a[0][0] = later(); }
float declaredLater;
// CHECK: :[[#@LINE+1]]:{{.*}} error: 'declaredLater' cannot be named where the region starts
float later() { return declaredLater; }

void bindsConstant() {
  const int n = 8;
  // CHECK: :[[#@LINE+1]]:{{.*}} error: this is the constant 8, so it cannot be bound to 9
#pragma stencil bind(n = 9)
  GRID a[i][j] = n;
}

void bindsSum(int n) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: only a variable or a member can be bound
#pragma stencil bind(n + 1 = 9)
  GRID a[i][j] = n;
}

void bindsIncrement(int n) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: only a variable or a member can be bound
#pragma stencil bind(++n = 9)
  GRID a[i][j] = n;
}

void bindsTwice(int n) {
  // CHECK: :[[#@LINE+1]]:{{.*}} error: 'n' is bound to two different values
#pragma stencil bind(n = 8, n = 9)
  GRID a[i][j] = n;
}

void bindsTooMuch(unsigned char n) {
  // CHECK: :[[#@LINE+2]]:{{.*}} error: 'n' is bound to 300, which a 'unsigned char' cannot hold
#pragma stencil bind(n = 300)
  GRID a[i][j] = n;
}
