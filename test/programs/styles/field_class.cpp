// A field class that owns a vector and hides its halo. The sizes are private,
// and known only from the constructor's arguments.
#include <cstdio>
#include <utility>
#include <vector>

class Field {
public:
  Field(int nx, int ny, int seed)
      : nx_(nx), ny_(ny), values_((nx + 2) * (ny + 2)) {
    for (float &value : values_)
      value = (seed = (seed * 75 + 74) % 65537) % 101 / 50.0f - 1;
  }

  float &operator()(int i, int j) { return values_[offset(i, j)]; }
  float operator()(int i, int j) const { return values_[offset(i, j)]; }
  int nx() const { return nx_; }
  int ny() const { return ny_; }

  void print() const {
    for (float value : values_)
      std::printf("%.9g\n", value);
  }

private:
  int offset(int i, int j) const { return (i + 1) * (ny_ + 2) + j + 1; }

  int nx_, ny_;
  std::vector<float> values_;
};

static void diffuse(const Field &in, Field &out, float rate) {
  for (int i = 0; i < in.nx(); ++i)
    for (int j = 0; j < in.ny(); ++j)
      out(i, j) = in(i, j) + rate * (in(i - 1, j) + in(i + 1, j) +
                                     in(i, j - 1) + in(i, j + 1) - 4 * in(i, j));
}

int main() {
  Field now(8, 13, 1), next(8, 13, 2);
#pragma stencil name(field)
  for (int step = 0; step < 3; ++step) {
    diffuse(now, next, 0.15f);
    std::swap(now, next);
  }
  now.print();
  next.print();
}
