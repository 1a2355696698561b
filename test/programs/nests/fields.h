// Fills arrays with noise, and prints them one number a line.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <type_traits>

inline unsigned noise() {
  static unsigned state = 1;
  state = state * 1664525u + 1013904223u;
  return state >> 22;
}

template <class T> void fillOne(T &value) {
  if constexpr (std::is_array_v<T>)
    for (auto &part : value)
      fillOne(part);
  else if constexpr (std::is_floating_point_v<T>)
    value = noise() / 512.0f - 0.999f;
  else
    value = T(int(noise() % 200) - 100);
}
template <class... T> void fill(T &...values) { (fillOne(values), ...); }

template <class T> void printOne(const T &value) {
  if constexpr (std::is_array_v<T>)
    for (const auto &part : value)
      printOne(part);
  else
    std::printf("%.10g\n", double(value));
}
template <class... T> void print(const T &...values) {
  (printOne(values), ...);
}
