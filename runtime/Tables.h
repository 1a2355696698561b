// Tables of row pointers that a launch makes for nested containers.
#ifndef STENCIL_RUNTIME_TABLES_H
#define STENCIL_RUNTIME_TABLES_H

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace stencil::runtime {

class Tables {
public:
  /// A table of null rows, which stands for the containers at `original`.
  void *make(const void *original, int64_t rows);
  /// `bytes` is negative if the row's length is not known.
  void setRow(void *table, int64_t row, const void *address, int64_t bytes);

  /// The size of a table or a row that starts at `address`, if it is known.
  std::optional<int64_t> bytesAt(const void *address) const;
  /// What a table stands for. Any other address stands for itself.
  const void *originalOf(const void *address) const;

private:
  std::vector<std::vector<const void *>> tables;
  std::map<const void *, const void *> originals;
  std::map<const void *, int64_t> sizes;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_TABLES_H
