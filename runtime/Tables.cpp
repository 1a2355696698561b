#include "runtime/Tables.h"

#include <algorithm>

namespace stencil::runtime {

void *Tables::make(const void *original, int64_t rows) {
  // One more, so that an empty table too has an address of its own.
  void *table = static_cast<void *>(tables.emplace_back(rows + 1).data());
  originals[table] = original;
  sizes[table] = rows * int64_t(sizeof(void *));
  return table;
}

void Tables::setRow(void *table, int64_t row, const void *address,
                    int64_t bytes) {
  static_cast<const void **>(table)[row] = address;
  // Several spans may start at one address.
  if (bytes >= 0)
    sizes[address] = std::max(sizes[address], bytes);
}

std::optional<int64_t> Tables::bytesAt(const void *address) const {
  auto found = sizes.find(address);
  return found == sizes.end() ? std::nullopt : std::optional(found->second);
}

const void *Tables::originalOf(const void *address) const {
  auto found = originals.find(address);
  return found == originals.end() ? address : found->second;
}

} // namespace stencil::runtime
