// Runs a launch from start to end, and hands the caller each host statement
// that the kernel reaches.
#ifndef STENCIL_RUNTIME_DIALOGUE_H
#define STENCIL_RUNTIME_DIALOGUE_H

#include "runtime/HostLink.h"

namespace stencil::runtime {

class Dialogue {
public:
  /// `link` has loaded the kernel of `manifest`, and is not otherwise used
  /// while this lives. A `cycleLimit` of 0 is none.
  Dialogue(HostLink &link, const Manifest &manifest, LaunchCosts &costs,
           uint64_t cycleLimit = 0)
      : link(link), manifest(manifest), costs(costs), cycleLimit(cycleLimit),
        replies(manifest.replyWords) {}

  /// Starts the kernel, which runs when `next` needs it to.
  void start(const LaunchData &sent) { link.start(sent, costs, cycleLimit); }

  /// Whether the log has been read to its end, so that `next` will run the
  /// kernel on.
  bool isDrained() const { return position == log.size(); }
  /// Null when the kernel has finished, or has reached a fault.
  llvm::Expected<const HostStatement *> next();

  /// The bytes of a value of the present statement, as its type has them.
  uint64_t valueOf(size_t value) const { return values[value]; }
  /// Refuses an integer that does not fit the device.
  llvm::Error give(const Scalar &reply, uint64_t bytes);

  HostLink &hostLink() const { return link; }

  /// Copies back the outputs and the written symbols.
  llvm::Expected<LaunchData> finish(const LaunchData &sent) {
    return link.finish(sent, costs);
  }

private:
  llvm::Error runOn();

  HostLink &link;
  const Manifest &manifest;
  LaunchCosts &costs;
  uint64_t cycleLimit;
  bool hasRun = false, isFinished = false, hasNewReplies = false;
  std::vector<uint32_t> log, replies;
  size_t position = 0;
  std::vector<uint64_t> values;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_DIALOGUE_H
