#include "runtime/BoundEntries.h"

#include "runtime/__stencil_launch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

static int64_t integerAt(const char *address, int bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, bytes);
  return llvm::SignExtend64(bits, 8 * bytes);
}

int __stencil_entries_hold(const void *member, long long stride, int bytes,
                           long long first, long long end, long long value) {
  for (long long entry = first; member && entry < end; ++entry)
    if (integerAt(static_cast<const char *>(member) + entry * stride, bytes) ==
        value)
      return 1;
  return 0;
}

namespace stencil::runtime {

BoundEntries::BoundEntries(std::vector<const char *> addresses, int bytes)
    : addresses(std::move(addresses)), bytes(bytes) {
  for (const char *address : this->addresses)
    values.push_back(integerAt(address, bytes));
}

std::string BoundEntries::text() const {
  return llvm::formatv("[{0:$[,]}]",
                       llvm::make_range(values.begin(), values.end()));
}

bool BoundEntries::isUnchanged() const {
  return llvm::equal(addresses, values,
                     [&](const char *address, int64_t value) {
                       return integerAt(address, bytes) == value;
                     });
}

} // namespace stencil::runtime
