// Each way of marking a region, and the names that kernels get.
// RUN: stencil-translate %s --emit=imported --function=ns::named -- -std=c++20 \
// RUN:   | FileCheck %s --implicit-check-not=func.func
// RUN: stencil-translate %s --emit=imported --function=named -- -std=c++23 -fopenmp \
// RUN:   | FileCheck %s --implicit-check-not=func.func

float a[32];

// CHECK: func.func @chosen(
// CHECK: func.func @loops(
// CHECK: func.func @loops_2(
void loops() {
#pragma stencil \
    name(chosen)
  for (float &x : a)
    x = 0;
#pragma stencil
#pragma omp parallel for
  for (int i = 0; i < 32; ++i)
    a[i] = 1;
#define OFFLOAD _Pragma("stencil")
  OFFLOAD { a[0] = 2; }
}

// CHECK: func.func @polybench(
void polybench() {
#pragma scop
  a[0] = 1;
  a[1] = 2;
#pragma endscop
}

// CHECK: func.func @declared(
[[stencil::kernel]] void declared();
void declared() { a[0] = 3; }

// A region inside another is part of it.
// CHECK: func.func @named(
namespace ns {
void named() {
#pragma stencil name(inner)
  { a[0] = 4; }
}
} // namespace ns

// CHECK: func.func @scaled(
// CHECK: arith.constant 2.0
// CHECK: func.func @scaled_2(
// CHECK: arith.constant 3.0
template <int N> [[stencil::kernel]] void scaled() { a[0] = N; }
void both() { scaled<2>(), scaled<3>(); }

// CHECK: func.func @w_C3_A4rme(
[[stencil::kernel]] void wärme() { a[0] = 5; }

// CHECK: func.func @outer(
void outer() {
  [] {
#pragma stencil
    { a[0] = 6; }
  }();
}
