#include "dialects/csl/Routine.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "llvm/Support/FormatVariadic.h"

namespace stencil {
#define GEN_PASS_DEF_CHECKMEMORYPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

using CodeByPlace = llvm::MapVector<Location, int64_t>;

/// Whether `op` holds whole sweeps, and so is none.
static bool isControl(Operation *op) {
  return op
      ->walk([&](Operation *inner) {
        auto call = dyn_cast<csl::CallOp>(inner);
        bool isWhole = isa<func::CallOp>(inner) ||
                       (call && call.getRoutine().isCollective());
        return isWhole && inner != op ? WalkResult::interrupt()
                                      : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The copies of an inlined sweep count together.
static void addCodeOf(Operation *holder, CodeByPlace &places) {
  for (Region &region : holder->getRegions())
    for (Operation &op : region.getOps())
      if (isControl(&op))
        addCodeOf(&op, places);
      else if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
        places[place] += ownCodeBytesOf(&op);
}

static void nameLargestSweeps(ModuleOp module, InFlightDiagnostic &error) {
  constexpr size_t kNamed = 3;
  CodeByPlace places;
  for (auto function : module.getOps<func::FuncOp>())
    addCodeOf(function, places);
  auto largest = places.takeVector();
  llvm::stable_sort(largest, [](const auto &left, const auto &right) {
    return left.second > right.second;
  });
  for (auto [place, bytes] : ArrayRef(largest).take_front(kNamed))
    error.attachNote(place) << "this takes about " << bytes << " bytes of code";
}

static LogicalResult checkFits(func::FuncOp kernel, const TargetFacts &facts) {
  auto module = kernel->getParentOfType<ModuleOp>();
  int64_t total = usedBytesOf(module, facts), code = allCodeBytesOf(module);
  if (total <= facts.memoryBytes)
    return success();
  InFlightDiagnostic error = emitError(kernel.getLoc());
  int64_t data = total - code - facts.systemBytes;
  if (code > data) {
    error << "the kernel's code does not fit: it needs about " << code
          << " bytes, and a PE has "
          << std::max<int64_t>(facts.memoryBytes - total + code, 0)
          << " beside its data";
    nameLargestSweeps(module, error);
    error.attachNote()
        << "use --bind to fix the flags that choose between sweeps, so that "
           "the unused ones are left out; or put the pragma on a part of the "
           "loop";
    return error;
  }
  std::string table;
  for (auto global : module.getOps<memref::GlobalOp>())
    if (bytesOf(global) > 64)
      table += llvm::formatv("{0} {1}, ", global.getSymName(), bytesOf(global));
  error << "a tile needs " << total << " bytes, but a PE has "
        << facts.memoryBytes;
  error.attachNote() << "bytes on each PE: " << table << "code "
                     << facts.systemBytes + code;
  error.attachNote() << "use a smaller --tile or a larger --fabric, or "
                        "--distribute a longer axis";
  return error;
}

namespace {
struct CheckMemory : stencil::impl::CheckMemoryPassBase<CheckMemory> {
  using CheckMemoryPassBase::CheckMemoryPassBase;

  void runOnOperation() override {
    auto kernel = getOperation().lookupSymbol<func::FuncOp>(csl::kEntry);
    if (kernel && failed(checkFits(kernel, factsOf(chip))))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
