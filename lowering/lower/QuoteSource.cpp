#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LowerPasses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace stencil {
#define GEN_PASS_DEF_QUOTESOURCEPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
class Quoter {
public:
  void quoteBlock(Block &block, StringRef around);

private:
  std::string quoteOf(FileLineColLoc place);
  ArrayRef<std::string> linesOf(StringRef path);

  llvm::StringMap<std::vector<std::string>> files;
};
} // namespace

/// None if the file is not there, as it need not be for IR that was stored.
ArrayRef<std::string> Quoter::linesOf(StringRef path) {
  auto [entry, isNew] = files.try_emplace(path);
  if (isNew && llvm::sys::fs::is_regular_file(path))
    if (auto buffer = llvm::MemoryBuffer::getFile(path))
      for (StringRef rest = (*buffer)->getBuffer(); !rest.empty();) {
        StringRef line = rest.take_front(rest.find_first_of("\r\n"));
        entry->second.push_back(line.trim().str());
        rest = rest.drop_front(line.size());
        rest.consume_front("\r");
        rest.consume_front("\n");
      }
  return entry->second;
}

std::string Quoter::quoteOf(FileLineColLoc place) {
  constexpr size_t kLongest = 80;
  // Cerebras does not say whether a CSL comment may hold anything but ASCII.
  std::string quote = llvm::formatv(
      "{0}:{1}", asciiOf(llvm::sys::path::filename(place.getFilename())),
      place.getLine());
  ArrayRef<std::string> lines = linesOf(place.getFilename());
  if (place.getLine() == 0 || place.getLine() > lines.size())
    return quote;
  std::string text =
      asciiOf(StringRef(lines[place.getLine() - 1]).rtrim("\\ "));
  return quote + ": " + text.substr(0, kLongest) +
         (text.size() > kLongest ? " ..." : "");
}

void Quoter::quoteBlock(Block &block, StringRef around) {
  llvm::StringSet<> quoted{around};
  for (Operation &op : block) {
    bool isCollective = isa<csl::CallOp>(op) && op.getNumResults() == 0;
    auto place = op.getLoc()->findInstanceOf<FileLineColLoc>();
    std::string quote;
    if (place && (isCollective || isa<csl::BuiltinOp, csl::MapOp, scf::ForOp,
                                      scf::WhileOp, memref::StoreOp>(op))) {
      quote = quoteOf(place);
      // What follows an exchange is another sweep, perhaps of the same line.
      if (isCollective && !quoted.contains(quote))
        quoted.clear();
      if (quoted.insert(quote).second)
        op.setAttr(csl::kSourceAttr, StringAttr::get(op.getContext(), quote));
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        quoteBlock(inner, quote);
  }
}

namespace {
struct QuoteSource : stencil::impl::QuoteSourcePassBase<QuoteSource> {
  void runOnOperation() override {
    Quoter quoter;
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function.getBody())
        quoter.quoteBlock(block, "");
  }
};
} // namespace
