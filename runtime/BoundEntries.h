// One integer of each entry of a list, for which a launch makes its kernel.
#ifndef STENCIL_RUNTIME_BOUNDENTRIES_H
#define STENCIL_RUNTIME_BOUNDENTRIES_H

#include <cstdint>
#include <string>
#include <vector>

namespace stencil::runtime {

class BoundEntries {
public:
  /// Reads signed integers of `bytes` each.
  BoundEntries(std::vector<const char *> addresses, int bytes);

  /// As for `--bind`.
  std::string text() const;
  /// Whether memory still holds what was read.
  bool isUnchanged() const;

private:
  std::vector<const char *> addresses;
  int bytes;
  std::vector<int64_t> values;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_BOUNDENTRIES_H
