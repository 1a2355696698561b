// Keeps the user's arrays and the device's in step at a stop, element by
// element.
#ifndef STENCIL_RUNTIME_TOUCHES_H
#define STENCIL_RUNTIME_TOUCHES_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

/// Bytes of the user's memory that a statement touches; see `__stencil_touch`.
struct Touch {
  enum Kind { Reads, MayWrite, HasWritten };
  Kind kind = Reads;
  const char *address = nullptr;
  int64_t bytes = 0, count = 1, stride = 0;
  /// If given, the whole of this argument instead.
  std::optional<int64_t> argument;
};

/// By symbol, words for the device, each with its place.
using Changes =
    std::map<std::string, std::vector<std::pair<int64_t, uint32_t>>>;

/// What the user's memory now holds in `touches`.
llvm::Expected<Changes> changesIn(llvm::ArrayRef<Touch> touches,
                                  llvm::ArrayRef<HostArray> arrays);
/// Notes them in `known`, and queues them for the device.
llvm::Error sendChanges(const Changes &changes, LaunchData &known,
                        HostLink &link, LaunchCosts &costs);

class Touches {
public:
  /// `known` is what the user's memory and the device last agreed on.
  Touches(llvm::MutableArrayRef<HostArray> arrays, LaunchData &known,
          HostLink &link, LaunchCosts &costs)
      : arrays(arrays), known(known), link(link), costs(costs) {}

  void add(const Touch &touch);
  /// Brings what has been added up to date in the user's memory.
  llvm::Error fetch();
  llvm::Error fetchAll();

  /// Fails if `statement` changed an array that the kernel assumes it does not
  /// write.
  llvm::Error endStatement(const HostStatement &statement);
  /// Queues what the statements have changed, before the kernel runs on.
  llvm::Error endStop();

private:
  WordSet &currentIn(const HostArray &array);
  bool isChanged(const HostArray &array, llvm::ArrayRef<Touch> touches);

  llvm::MutableArrayRef<HostArray> arrays;
  LaunchData &known;
  HostLink &link;
  LaunchCosts &costs;
  std::vector<Touch> unfetched, written;
  /// By symbol, the words that are up to date in the user's memory.
  std::map<std::string, WordSet> current;
  /// The device's words, where they have been fetched.
  LaunchData fetched;
  Changes changes;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_TOUCHES_H
