#include "runtime/Request.h"

#include "llvm/Support/Endian.h"

using namespace llvm;

namespace stencil::runtime {

template <typename Word>
void Request::addCopy(StringRef verb, const SymbolWindow &window, Word *words,
                      int64_t rows, std::vector<Band<Word>> &bands) {
  if (window.words() == 0)
    return;
  int64_t columns =
      std::max<int64_t>(1, limits.band / (rows * window.elements));
  for (int64_t x = 0; x < window.width; x += columns) {
    int64_t width = std::min(columns, window.width - x);
    bool isColumnMajor = rows == window.height &&
                         width * rows * window.elements >= limits.columnMajor;
    bands.push_back({words + x * window.elements, width, rows, window.elements,
                     window.width * window.elements, isColumnMajor});
    commands.push_back(json::Object{
        {"do", verb},
        {"symbol", window.symbol},
        {"area",
         {window.x + x, window.y, width, window.height, window.elements}},
        {"words", bands.back().words()},
        {"is_16_bit", window.is16Bit},
        {"is_column_major", isColumnMajor}});
  }
}

void Request::write(const SymbolWindow &window, ArrayRef<uint32_t> words) {
  bool isWhole = std::ssize(words) == window.words();
  addCopy(isWhole ? "write" : "repeat", window, words.data(),
          isWhole ? window.height : 1, written);
}

void Request::run(StringRef function, ArrayRef<int32_t> arguments) {
  json::Object command{{"do", "run"}, {"function", function.str()}};
  if (!arguments.empty())
    command["arguments"] = json::Array(arguments);
  commands.push_back(std::move(command));
}

void Request::read(const SymbolWindow &window,
                   MutableArrayRef<uint32_t> words) {
  addCopy("read", window, words.data(), window.height, wanted);
}

/// Calls `move` with each of the caller's words and its position in the copy.
/// Column-major has the row fastest and the element slowest.
template <typename Band, typename Move>
static void forEachWord(const Band &band, Move move) {
  int64_t pes = band.width * band.height;
  if (!band.isColumnMajor) {
    int64_t row = band.width * band.elements;
    for (int64_t y = 0; y < band.height; ++y)
      for (int64_t i = 0; i < row; ++i)
        move(band.first[y * band.rowStep + i], y * row + i);
    return;
  }
  // A few PEs at a time, so that both sides use whole cache lines.
  constexpr int64_t kBlock = 16;
  for (int64_t x = 0; x < band.width; ++x)
    for (int64_t top = 0; top < band.height; top += kBlock)
      for (int64_t i = 0; i < band.elements; ++i)
        for (int64_t y = top; y < std::min(top + kBlock, band.height); ++y)
          move(band.first[y * band.rowStep + x * band.elements + i],
               i * pes + x * band.height + y);
}

void Request::print(raw_ostream &stream) const {
  stream << json::Value(json::Array(commands)) << "\n";
  std::vector<uint32_t> copy;
  for (const auto &band : written) {
    copy.resize(band.words());
    forEachWord(band, [&](uint32_t word, int64_t at) { copy[at] = word; });
    stream.write(reinterpret_cast<const char *>(copy.data()),
                 sizeof(uint32_t) * copy.size());
  }
}

bool Request::takeReply(StringRef bytes) const {
  for (const auto &band : wanted) {
    size_t size = sizeof(uint32_t) * band.words();
    if (bytes.size() < size)
      return false;
    forEachWord(band, [&](uint32_t &word, int64_t at) {
      word = support::endian::read32le(bytes.data() + sizeof(uint32_t) * at);
    });
    bytes = bytes.drop_front(size);
  }
  return bytes.empty();
}

} // namespace stencil::runtime
