#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/PoolArrays.h"
#include "lowering/lower/SharedFunction.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <deque>

namespace stencil {
#define GEN_PASS_DEF_SHARESWEEPSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Less is not worth a call.
constexpr int64_t kLeastSaving = 48;

namespace {
/// The statements of a block. Those of one shape have one kind.
struct Sequence {
  SmallVector<Operation *> statements;
  /// 0 for one that cannot be shared.
  SmallVector<unsigned> kinds;
};

/// Consecutive statements of a sequence.
struct StatementRun {
  const Sequence *sequence;
  int64_t first, end;

  unsigned kindAt(int64_t position) const {
    return position >= 0 && position < std::ssize(sequence->kinds)
               ? sequence->kinds[position]
               : 0;
  }
  ArrayRef<Operation *> statements() const {
    return ArrayRef(sequence->statements).slice(first, end - first);
  }
};

/// Finds the code that a module repeats, as it is at one moment.
class RepeatFinder {
public:
  explicit RepeatFinder(ModuleOp module);
  /// Functions that can all be built, those first that save most for a call.
  std::vector<SharedFunction> choose();

private:
  std::optional<SharedFunction> functionFor(ArrayRef<StatementRun> stretches);

  KnownValues known;
  std::deque<Sequence> sequences;
  /// By kind, less one, each statement of that kind.
  std::vector<SmallVector<StatementRun>> occurrences;
};
} // namespace

RepeatFinder::RepeatFinder(ModuleOp module) {
  SmallVector<Block *> blocks;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Block *block) { blocks.push_back(block); });
  for (Block *block : blocks)
    sequences.push_back({statementsOf(*block, known)});
  std::map<std::vector<uintptr_t>, unsigned> kinds;
  for (Sequence &sequence : sequences)
    for (auto [position, statement] : llvm::enumerate(sequence.statements)) {
      CodeShape shape(statement, known);
      unsigned &kind = sequence.kinds.emplace_back(0);
      if (!shape.canBeCalled)
        continue;
      kind = kinds.try_emplace(std::move(shape.form), kinds.size() + 1)
                 .first->second;
      occurrences.resize(kinds.size());
      occurrences[kind - 1].push_back(
          {&sequence, int64_t(position), int64_t(position) + 1});
    }
}

/// Lengthens all of `stretches` by a statement for as long as they go on alike.
static void lengthen(MutableArrayRef<StatementRun> stretches, bool forwards) {
  auto areApart = [](const StatementRun &earlier, const StatementRun &later) {
    return earlier.sequence != later.sequence || earlier.end < later.first;
  };
  auto nextKind = [&](const StatementRun &stretch) {
    return stretch.kindAt(forwards ? stretch.end : stretch.first - 1);
  };
  while (nextKind(stretches[0]) &&
         llvm::all_equal(llvm::map_range(stretches, nextKind)) &&
         std::equal(stretches.begin(), stretches.end() - 1,
                    stretches.begin() + 1, areApart))
    for (StatementRun &stretch : stretches)
      forwards ? ++stretch.end : --stretch.first;
}

/// Statements of the same kinds may still pass their results on differently.
std::optional<SharedFunction>
RepeatFinder::functionFor(ArrayRef<StatementRun> stretches) {
  std::vector<std::vector<CodeShape>> alike;
  for (const StatementRun &stretch : stretches) {
    CodeShape shape(stretch.statements(), known);
    auto same = llvm::find_if(alike, [&](ArrayRef<CodeShape> copies) {
      return copies[0].form == shape.form;
    });
    (same == alike.end() ? alike.emplace_back() : *same)
        .push_back(std::move(shape));
  }
  SharedFunction function(
      std::move(*std::ranges::max_element(alike, {}, std::ranges::size)),
      known);
  if (function.pieces().size() < 2 || function.savedBytes() < kLeastSaving)
    return std::nullopt;
  return function;
}

std::vector<SharedFunction> RepeatFinder::choose() {
  std::vector<std::pair<double, SharedFunction>> candidates;
  DenseSet<std::tuple<Operation *, Operation *, size_t>> tried;
  for (SmallVector<StatementRun> stretches : occurrences) {
    if (stretches.size() < 2)
      continue;
    lengthen(stretches, /*forwards=*/true);
    lengthen(stretches, /*forwards=*/false);
    ArrayRef<Operation *> first = stretches[0].statements();
    if (!tried.insert({first.front(), first.back(), stretches.size()}).second)
      continue;
    if (std::optional<SharedFunction> function = functionFor(stretches))
      candidates.emplace_back(double(function->savedBytes()) /
                                  function->calls(),
                              std::move(*function));
  }
  llvm::stable_sort(candidates, [](const auto &left, const auto &right) {
    return left.first > right.first;
  });

  // A choice changes its own ops, the ops around them and the users of their
  // results. So whatever involves any of those waits for the next search.
  std::vector<SharedFunction> chosen;
  DenseSet<Operation *> claimed;
  for (SharedFunction &function : llvm::make_second_range(candidates)) {
    SmallVector<Operation *> involved;
    for (const CodeShape &piece : function.pieces())
      for (Operation *op : piece.ops)
        op->walk([&](Operation *inner) { involved.push_back(inner); });
    if (llvm::any_of(involved,
                     [&](Operation *op) { return claimed.contains(op); }))
      continue;
    claimed.insert_range(involved);
    for (Operation *op : involved)
      claimed.insert_range(op->getUsers());
    chosen.push_back(std::move(function));
  }
  return chosen;
}

/// Whether the module will fit once equal DSDs are merged. At this stage each
/// use still builds its own, so the code looks larger than it will be.
static bool fitsOnceFolded(ModuleOp module, const TargetFacts &facts) {
  OwningOpRef<ModuleOp> copy = module.clone();
  IRRewriter rewriter(module.getContext());
  (void)applyPatternsGreedily(*copy, RewritePatternSet(module.getContext()));
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, *copy);
  return usedBytesOf(*copy, facts) <= facts.memoryBytes;
}

namespace {
struct ShareSweeps : stencil::impl::ShareSweepsPassBase<ShareSweeps> {
  using ShareSweepsPassBase::ShareSweepsPassBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const TargetFacts &facts = factsOf(chip);
    auto excess = [&] {
      return usedBytesOf(module, facts) - (always ? 0 : facts.memoryBytes);
    };
    auto layouts = module.getOps<csl::LayoutOp>();
    if (layouts.empty() || excess() <= 0 ||
        (!always &&
         (excess() >= allCodeBytesOf(module) || fitsOnceFolded(module, facts))))
      return markAllAnalysesPreserved();
    poolArrays(*layouts.begin());
    for (int64_t wanted = excess(); wanted > 0;) {
      std::vector<SharedFunction> functions = RepeatFinder(module).choose();
      int64_t saved = 0;
      for (SharedFunction &function : functions)
        if (saved < wanted) {
          saved += function.savedBytes();
          function.build();
        }
      if (std::exchange(wanted, excess()) <= wanted)
        break;
    }
  }
};
} // namespace
