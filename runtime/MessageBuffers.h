// The buffers of MPI's calls in host statements. Wrappers in the host source
// describe them, so nothing here knows MPI.
#ifndef STENCIL_RUNTIME_MESSAGEBUFFERS_H
#define STENCIL_RUNTIME_MESSAGEBUFFERS_H

#include "runtime/__stencil_launch.h"

#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace stencil::runtime {

class MessageBuffers {
public:
  /// The offset and the length of each run of bytes in one item.
  using Runs = std::vector<std::pair<long long, long long>>;

  explicit MessageBuffers(__stencil_launch *launch) : launch(launch) {}

  static Runs runsIn(const char *mask, long long bytes);
  /// Gives the address that MPI is to use.
  void *add(char *address, Runs runs, long long count, long long stride,
            int how);
  void start(long long request);
  void await(long long request, bool isNull);
  /// For each of the awaited requests in turn.
  void end(bool isComplete);
  void requireNonePending() const;

private:
  /// Data arrives in memory of its own, where no fetch can overwrite it.
  struct Receipt {
    char *address;
    Runs runs;
    long long count, stride;
    std::unique_ptr<char, decltype(&std::free)> memory;
    char *arrival;
  };

  __stencil_launch *launch;
  std::optional<Receipt> posted;
  /// Requests that are complete at once may share a handle.
  std::multimap<long long, std::optional<Receipt>> pending;
  std::deque<std::optional<long long>> awaited;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_MESSAGEBUFFERS_H
