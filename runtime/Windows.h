// Arrays of which the PEs hold only a window; see docs/stops.md.
#ifndef STENCIL_RUNTIME_WINDOWS_H
#define STENCIL_RUNTIME_WINDOWS_H

#include "runtime/PairRange.h"

namespace stencil::runtime {

/// Each of `arrays` with all of its levels.
std::vector<HostArray> wholesOf(llvm::ArrayRef<HostArray> arrays);

/// The words of the NaNs in the histories that the kernel reads.
std::set<uint32_t> nansInHistories(llvm::ArrayRef<HostArray> arrays);

/// Moves windows while a kernel is stopped.
struct WindowMover {
  /// Carries out `statement`: stores the window in the user's memory, and
  /// queues a copy of the one that starts at `level`.
  llvm::Error move(const HostStatement &statement, int64_t level);

  llvm::MutableArrayRef<HostArray> arrays;
  /// What the user's memory and the device last agreed on.
  LaunchData &known;
  HostLink &link;
  const PairRange &range;
  LaunchCosts &costs;
};

/// For STENCIL_CHECK, which runs the kernel after the original code has had the
/// arrays. While this lives, the histories that the kernel writes are as in
/// `sent`, which holds them whole.
class RewoundHistories {
public:
  RewoundHistories(llvm::ArrayRef<HostArray> arrays, const LaunchData &sent);
  RewoundHistories(const RewoundHistories &) = delete;
  RewoundHistories &operator=(const RewoundHistories &) = delete;
  ~RewoundHistories();

  /// Adds them, as they are now, to `received`.
  llvm::Error addTo(LaunchData &received) const;

private:
  std::vector<HostArray> histories;
  /// The elements that the original code left, one after the other.
  std::vector<char> saved;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_WINDOWS_H
