// Streams, scoped timers, containers and exceptions, in members and templates.
// RUN: %python %S/same.py %s --stops=10 --bytes=600 --gcc --plugin
#include <chrono>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

class Timer {
public:
  Timer(std::string name, double &total) : name(name), total(total) {}
  ~Timer() {
    total += std::chrono::duration<double>(Clock::now() - start).count();
    std::cout << name << " ends\n";
  }

private:
  using Clock = std::chrono::steady_clock;
  std::string name;
  double &total;
  Clock::time_point start = Clock::now();
};

template <class Real> class Plate {
public:
  static constexpr int kRows = 7, kColumns = 6;

  Plate() {
    for (int n = 0; n < kRows * kColumns; n++)
      now[n] = next[n] = n * n % 13;
  }

  void advance(int limit) {
    Timer timer("step " + std::to_string(steps), seconds);
    Real total = 0;
    for (int i = 1; i < kRows - 1; i++)
      for (int j = 1; j < kColumns - 1; j++) {
        next[i * kColumns + j] =
            (now[(i + 1) * kColumns + j] + now[i * kColumns + j - 1]) / 2;
        total += next[i * kColumns + j];
      }
    now.swap(next);
    history.push_back(total);
    if (++steps == limit)
      throw std::runtime_error("stopped at " + std::to_string(steps));
  }

  void show(std::ostream &out) const {
    std::ostringstream row;
    for (int j = 0; j < kColumns; j++)
      row << std::setw(9) << now[3 * kColumns + j];
    out << row.str() << std::endl;
  }

  std::vector<Real> now = std::vector<Real>(42), next = now;
  std::vector<double> history;
  double seconds = 0;
  int steps = 0;
};

int main() {
  Plate<float> plate;
  int t = 0;
  try {
#pragma stencil
    for (; t < 9; t++) {
      auto say = [&](const char *what) { std::cout << what << t << '\n'; };
      say("before ");
      plate.advance(5);
      if (t % 2 == 0)
        plate.show(std::cout);
    }
  } catch (const std::exception &error) {
    std::cout << error.what() << '\n';
  }
  std::cout << t << ' ' << plate.steps << ' ' << (plate.seconds > 0) << '\n';
  for (double total : plate.history)
    std::cout << total << '\n';
  for (int n = 0; n < 42; n++)
    std::cout << plate.now[n] << ' ' << plate.next[n] << '\n';
}
// UNSUPPORTED: quick
