// A device's commands, as worker.py takes them.
#ifndef STENCIL_RUNTIME_REQUEST_H
#define STENCIL_RUNTIME_REQUEST_H

#include "runtime/Device.h"

#include "llvm/Support/JSON.h"

namespace stencil::runtime {

class Request {
public:
  /// In words.
  struct Limits {
    /// Well under the SDK's 2 GiB for one copy.
    int64_t band = 1 << 26;
    /// From here on, a copy is quicker column-major.
    int64_t columnMajor = 1 << 18;
  };

  Request() = default;
  explicit Request(Limits limits) : limits(limits) {}

  /// As those of Device.
  void write(const SymbolWindow &window, llvm::ArrayRef<uint32_t> words);
  void run(llvm::StringRef function, llvm::ArrayRef<int32_t> arguments = {});
  void read(const SymbolWindow &window, llvm::MutableArrayRef<uint32_t> words);

  /// A line of JSON that lists the commands, then the words of each write.
  void print(llvm::raw_ostream &stream) const;
  /// Hands out the words of each read. False if they are too many or too few.
  bool takeReply(llvm::StringRef bytes) const;

private:
  /// Whole columns of a window, so that every channel has a share of the copy.
  template <typename Word> struct Band {
    Word *first;
    int64_t width, height, elements;
    /// From one row of PEs to the next, in the caller's words.
    int64_t rowStep;
    bool isColumnMajor;

    int64_t words() const { return width * height * elements; }
  };

  template <typename Word>
  void addCopy(llvm::StringRef verb, const SymbolWindow &window, Word *words,
               int64_t rows, std::vector<Band<Word>> &bands);

  Limits limits;
  llvm::json::Array commands;
  std::vector<Band<const uint32_t>> written;
  std::vector<Band<uint32_t>> wanted;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_REQUEST_H
