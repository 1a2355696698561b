// A portability layer: `forall` hides the loops, views carry their strides, and
// the solver is instantiated for two radii.
#include <cstdio>
#include <utility>
#include <vector>

constexpr int NX = 11, NY = 14;

struct View {
  float *data;
  int stride[2];
  float &operator()(int i, int j) const {
    return data[i * stride[0] + j * stride[1]];
  }
};

template <class Body> void forall(int margin, Body &&body) {
  for (int j = margin; j < NY - margin; ++j)
    for (int i = margin; i < NX - margin; ++i)
      body(i, j);
}

template <int Radius> float blur(View &in, View &out, int passes) {
  float change = 0;
#pragma stencil name(blur) bind(in.stride[0] = 1, in.stride[1] = NX,           \
                                out.stride[0] = 1, out.stride[1] = NX)
  for (int pass = 0; pass < passes; ++pass) {
    forall(Radius, [=](auto i, auto j) {
      float sum = 0;
      for (int d : {-Radius, Radius})
        sum += 0.3f * in(i + d, j) + 0.2f * in(i, j + d);
      out(i, j) = sum;
    });
    forall(Radius, [&](int i, int j) {
      const float step = out(i, j) - in(i, j);
      change += step * step / 64;
    });
    std::swap(in, out);
  }
  return change;
}

int main() {
  std::vector<float> a(NX * NY), b(NX * NY);
  for (int n = 0; n < NX * NY; ++n) {
    a[n] = (n * n + 5 * n) % 97 / 48.0f - 1;
    b[n] = (3 * n * n + n) % 89 / 44.0f - 1;
  }
  View in{a.data(), {1, NX}}, out{b.data(), {1, NX}};
  std::printf("%.9g\n", blur<1>(in, out, 3));
  std::printf("%.9g\n", blur<2>(in, out, 2));
  for (int n = 0; n < NX * NY; ++n)
    std::printf("%.9g\n%.9g\n", in.data[n], out.data[n]);
}
