// What a move leaves behind, and what is copied although it seems to be moved.
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

constexpr int N = 20;
using Line = std::vector<float>;

template <class T> struct Aligned {
  using value_type = T;
  Aligned() = default;
  template <class U> Aligned(const Aligned<U> &) {}
  T *allocate(std::size_t count) {
    void *memory = nullptr;
    if (posix_memalign(&memory, 64, count * sizeof(T)))
      std::fputs("out of memory\n", stderr);
    return static_cast<T *>(memory);
  }
  void deallocate(T *memory, std::size_t) { std::free(memory); }
  bool operator==(const Aligned &) const = default;
};

/// With a destructor, it has no move.
struct Field {
  Line values = Line(N);
  ~Field() {}
};

void smooth(const Line &from, Line &to) {
  for (int i = 1; i < N - 1; ++i)
    to[i] = from[i - 1] + from[i + 1];
}

Line doubled(Line line) {
  for (float &value : line)
    value *= 2;
  return line;
}

int main() {
  Line u(N, 1), w(N, 2);
  Field old, next;
  const float *watched = old.values.data();
  int seen[10] = {}, when = 1;
#pragma stencil
  {
    for (int t = 0; t < 2; ++t) {
      Line v(N);
      smooth(u, v);
      u = std::move(v);
      seen[0] += 1 + v.size();
      u = doubled(u);
    }

    Line refilled(N);
    for (int t = 0; t < 2; ++t) {
      smooth(u, refilled);
      u = std::move(refilled);
      seen[1] += refilled.empty();
      refilled.assign(N, 1);
    }

    Line once(N, 3);
    for (int t = 0; t < 3; ++t) {
      seen[2] += once.size();
      if (t == when)
        w = std::move(once);
    }

    Line first(N, 4), second = std::move(first);
    first.assign(N, 5);
    seen[3] = second[1];

    const Line constant(N, 6);
    second = std::move(constant);
    seen[4] = constant.size();

    auto owner = std::make_unique<float[]>(N), heir = std::move(owner);
    seen[5] = owner ? 1 : 2;
    seen[6] = (owner == nullptr) + 2 * (owner.get() == nullptr) + 4 * !heir;

    Line spare = std::move(u);
    seen[7] = 1 + u.size();
    u.swap(w);
    w = std::move(spare);

    std::vector<float, Aligned<float>> aligned(N, 7, Aligned<float>());
    seen[8] = aligned[2];

    smooth(u, next.values);
    std::swap(old, next);
  }
  for (int i = 0; i < N; ++i)
    std::printf("%g %g %g %d\n", u[i], w[i], watched[i], seen[i / 2]);
}
