// The parts of sweeps that run one element at a time, and why.
#include "dialects/csl/Csl.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"
#include "report/Analyses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;
using namespace stencil;
using namespace stencil::report;

/// Whether `arm` is the scalar form of a vector function, which runs only on
/// unusual values.
static bool isFallback(Region &arm) {
  auto guard = dyn_cast<scf::IfOp>(arm.getParentOp());
  return guard && &arm == &guard.getThenRegion() &&
         model::isRare(guard.getCondition()) &&
         !guard.getElseRegion().getOps<csl::BuiltinOp>().empty();
}

/// What `op` is to the user, if no DSD operation computes it.
static std::string missingFormOf(Operation *op) {
  using namespace arith;
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      !isa<ArithDialect, math::MathDialect>(op->getDialect()))
    return "";
  return TypeSwitch<Operation *, std::string>(op)
      .Case<AddFOp, SubFOp, MulFOp, NegFOp, math::AbsFOp, math::FmaOp>(
          [](auto) { return ""; })
      .Case([](DivFOp) { return "division"; })
      .Case<CmpFOp, CmpIOp, SelectOp, MinNumFOp, MaxNumFOp, MinimumFOp,
            MaximumFOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>(
          [](auto) { return "comparing or choosing values"; })
      .Case<ExtFOp, TruncFOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp>(
          [](auto) { return "a conversion"; })
      .Default([](Operation *other) {
        return isa<math::MathDialect>(other->getDialect())
                   ? ("'" + other->getName().stripDialect() + "'").str()
                   : "integer arithmetic";
      });
}

/// The ops in `loop` that compute `value`, as opposed to its addresses.
static void collectSlice(Value value, Operation *loop,
                         SetVector<Operation *> &slice) {
  Operation *op = value.getDefiningOp();
  if (!op || !loop->isProperAncestor(op) || Access(op) || !slice.insert(op))
    return;
  for (Value operand : op->getOperands())
    collectSlice(operand, loop, slice);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      collectSlice(
          block.getTerminator()->getOperands().take_back(
              op->getNumResults())[cast<OpResult>(value).getResultNumber()],
          loop, slice);
}

namespace {
class Finder {
public:
  Finder(func::FuncOp raised, const Translation &options);
  /// `end` stores `value`, or carries it round its loop.
  void explain(Operation *end, Value value);
  std::vector<ScalarStatement> take();

private:
  struct Reason {
    std::string cause;
    StringRef remedy;
  };
  void add(Location loc, const Reason &reason);
  Reason reasonFor(Operation *end, Operation *loop) const;
  bool costsLittle(Operation *end, Operation *loop) const;

  const Translation &options;
  /// Where the ops of sweeps came from, which lowering keeps.
  DenseSet<Location> inSweeps, sequential, controlLoops;
  /// Those that run at every step, and those in a loop along a column.
  DenseSet<Location> inSteps, inColumns;
  /// One reason for each line of source.
  std::map<std::pair<std::string, unsigned>, ScalarStatement> found;
};
} // namespace

Finder::Finder(func::FuncOp raised, const Translation &options)
    : options(options) {
  raised.walk([&](Operation *op) {
    bool isInSweep = op->getParentOfType<SweepOp>() != nullptr;
    if (isInSweep)
      inSweeps.insert(op->getLoc());
    if (isInSweep &&
        op->getParentOfType<SweepOp>()->getParentOfType<LoopLikeOpInterface>())
      inSteps.insert(op->getLoc());
    if (isInSweep && op->getParentOfType<scf::ForOp>() &&
        op->getParentOfType<scf::ForOp>()->hasAttr(attr::kParallel))
      inColumns.insert(op->getLoc());
    if (isa<scf::ForOp>(op) && !op->hasAttr(attr::kParallel))
      (isInSweep ? sequential : controlLoops).insert(op->getLoc());
  });
  // The store of an all-reduce has the sweep's location, but is not one of the
  // user's statements.
  raised.walk([&](SweepOp sweep) { inSweeps.erase(sweep.getLoc()); });
}

void Finder::add(Location loc, const Reason &reason) {
  SourceLine place = placeOf(loc);
  found.insert(
      {{place.file, place.line}, {place, reason.cause, reason.remedy.str()}});
}

Finder::Reason Finder::reasonFor(Operation *end, Operation *loop) const {
  if (!options.optimise)
    return {"-O0 keeps every loop scalar", "leave out -O0"};
  if (!loop)
    return {"a PE holds only one of its points", "choose a larger --tile"};
  if (sequential.contains(loop->getLoc()))
    return {"each iteration depends on an earlier one",
            "choose a --tile of several columns, such as 4x4, whose "
            "recurrences then run side by side"};
  if (end->getParentOp() != loop)
    return {"a condition decides whether it runs",
            "compute the value first, and choose it with '?:'"};
  if (options.strictFloats && (isa<scf::YieldOp>(end) || isa<csl::MapOp>(loop)))
    return {"--fp=strict keeps the order of a sum", "use --fp=fast"};
  return {"its vectors would be too short or too scattered to pay",
          "let the innermost loop run over a long axis with a stride of 1"};
}

/// Whether `end` is too rare to report: it was peeled from the end of a column,
/// or hoisted out of the time loop.
bool Finder::costsLittle(Operation *end, Operation *loop) const {
  if (!loop)
    return inColumns.contains(end->getLoc());
  for (Operation *op = loop; op; op = op->getParentOp())
    if (isa<scf::WhileOp>(op) ||
        (isa<scf::ForOp>(op) && controlLoops.contains(op->getLoc())))
      return false;
  return inSteps.contains(end->getLoc());
}

void Finder::explain(Operation *end, Value value) {
  for (Region *arm = end->getParentRegion(); arm; arm = arm->getParentRegion())
    if (isFallback(*arm))
      return;
  Operation *loop = end->getParentOp();
  if (!isa<csl::MapOp>(loop))
    loop = end->getParentOfType<scf::ForOp>();
  if (loop && controlLoops.contains(loop->getLoc()))
    loop = nullptr;
  if (options.optimise && costsLittle(end, loop))
    return;
  SetVector<Operation *> slice;
  if (loop)
    collectSlice(value, loop, slice);
  for (Operation *op : slice)
    if (std::string form = missingFormOf(op);
        options.optimise && !form.empty() &&
        (options.strictFloats || !model::functionCostOf(op)) &&
        inSweeps.contains(op->getLoc()))
      return add(op->getLoc(), {form + " has no DSD operation",
                                options.strictFloats
                                    ? "use --fp=fast"
                                    : "compute it before the time loop, into "
                                      "an array, or with float arithmetic"});

  // A loop's terminator has no place of its own.
  if (isa<scf::YieldOp>(end) && slice.empty())
    return;
  Location loc = isa<scf::YieldOp>(end) ? slice[0]->getLoc() : end->getLoc();
  if (inSweeps.contains(loc))
    add(loc, reasonFor(end, loop));
}

std::vector<ScalarStatement> Finder::take() {
  auto statements = llvm::make_second_range(found);
  return {statements.begin(), statements.end()};
}

std::vector<ScalarStatement>
report::scalarStatementsOf(func::FuncOp raised, func::FuncOp lowered,
                           const Translation &options) {
  Finder finder(raised, options);
  lowered.walk([&](memref::StoreOp store) {
    // Stores to totals, results and tables of coefficients are not the user's
    // statements.
    auto address = store.getMemRef().getDefiningOp<memref::GetGlobalOp>();
    if (!store.getIndices().empty() && address.getName() != "outputs" &&
        !SymbolTable::lookupNearestSymbolFrom(store, address.getNameAttr())
             ->hasAttr(kTableAttr))
      finder.explain(store, store.getValue());
  });
  lowered.walk([&](csl::MapOp map) {
    for (auto total : map.getCallback().getOps<memref::StoreOp>())
      finder.explain(total, total.getValue());
  });
  lowered.walk([&](scf::ForOp loop) {
    for (Value carried : loop.getYieldedValues())
      if (!carried.getType().isIndex() && !carried.getDefiningOp<scf::ForOp>())
        finder.explain(loop.getBody()->getTerminator(), carried);
  });
  return finder.take();
}
