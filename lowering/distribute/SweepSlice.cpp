#include "lowering/distribute/SweepSlice.h"

#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace stencil;

namespace {
/// A coordinate or a counter, and its values.
struct RelayAxis {
  Value position;
  Interval range;
};
} // namespace

/// The counters of the loops around `value` in its sweep, outermost first.
static SmallVector<RelayAxis> loopAxesOf(Value value) {
  SmallVector<RelayAxis> axes;
  for (Operation *op = value.getParentBlock()->getParentOp(); !isa<SweepOp>(op);
       op = op->getParentOp())
    if (auto loop = dyn_cast<scf::ForOp>(op))
      axes.insert(axes.begin(),
                  {loop.getInductionVar(),
                   intervalOf(LinearForm::atom(loop.getInductionVar()))});
    else if (!isa<scf::IfOp>(op))
      axes.push_back({});
  return axes;
}

static SmallVector<RelayAxis> axesOf(Value value, SweepOp sweep) {
  SmallVector<RelayAxis> axes;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (!sweep.isEverywhere(dim))
      axes.push_back({sweep.getCoordinate(dim),
                      {sweep.getLower()[dim], sweep.getUpper()[dim] - 1}});
  llvm::append_range(axes, loopAxesOf(value));
  return axes;
}

std::optional<int64_t> stencil::instancesOf(Value value) {
  int64_t count = 1;
  for (auto [position, range] : loopAxesOf(value)) {
    if (!range.isBounded() || range.isEmpty() || count > INT32_MAX)
      return std::nullopt;
    count *= range.size();
  }
  return count;
}

Relays stencil::allocateRelays(SweepOp sweep, ArrayRef<Value> values) {
  Extents axes{kReplicated, kReplicated}, origin{0, 0};
  int64_t rank = 0;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (!sweep.isEverywhere(dim)) {
      axes[dim] = rank++;
      origin[dim] = sweep.getLower()[dim];
    }
  // Here, they can share their memory with other sweeps' temporaries.
  OpBuilder ahead(sweep);
  Relays relays;
  for (Value value : values) {
    auto shape =
        llvm::map_to_vector(axesOf(value, sweep), [](const RelayAxis &axis) {
          return axis.range.size();
        });
    auto type =
        MemRefType::get(shape, value.getType(), AffineMap(),
                        GridAttr::get(ahead.getContext(), axes, origin));
    auto grid = memref::AllocOp::create(ahead, value.getLoc(),
                                        withScale(type, scaleOf(sweep)));
    std::string name(nameIn(value.getLoc()));
    grid->setAttr(attr::kName,
                  ahead.getStringAttr(name.empty() ? "known_part" : name));
    relays[value] = grid;
  }
  return relays;
}

void SweepSlice::add(Value value) {
  if (!isDefinedIn(value, sweep) || !values.insert(value).second)
    return;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    add(owner);
    if (auto loop = dyn_cast<scf::ForOp>(owner);
        loop && argument != loop.getInductionVar()) {
      add(loop.getTiedLoopInit(argument)->get());
      add(loop.getTiedLoopYieldedValue(argument)->get());
    }
    return;
  }

  auto result = cast<OpResult>(value);
  Operation *op = result.getOwner();
  if (isGiven && isGiven(value)) {
    loaded.insert(value);
    return add(op->getParentOp());
  }
  add(op);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    add(loop.getRegionIterArg(result.getResultNumber()));
  else if (isa<scf::IfOp>(op))
    for (Region &arm : op->getRegions())
      add(arm.front().getTerminator()->getOperand(result.getResultNumber()));
}

void SweepSlice::add(Operation *op) {
  if (op == sweep || !ops.insert(op))
    return;
  add(op->getParentOp());
  auto loop = dyn_cast<scf::ForOp>(op);
  for (Value operand :
       op->getOperands().drop_back(loop ? loop.getNumResults() : 0))
    add(operand);
  // Any other op with regions is copied whole.
  if (!isa<scf::ForOp, scf::IfOp>(op))
    visitUsedValuesDefinedAbove(op->getRegions(),
                                [&](OpOperand *use) { add(use->get()); });
}

void SweepSlice::addStores() {
  hasStores = true;
  for (Access access : accessesIn(sweep))
    if (access.isStore())
      add(access.operation());
}

void SweepSlice::addReductions() {
  hasReductions = true;
  for (Value total : sweep.getBody()->getTerminator()->getOperands())
    add(total);
}

void SweepSlice::copyOp(OpBuilder &builder, Operation *op,
                        const Relays &relays) {
  if (!isa<scf::ForOp, scf::IfOp>(op)) {
    builder.clone(*op, mapping);
    return;
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  auto kept = llvm::filter_to_vector(op->getOpResults(), [&](OpResult result) {
    return loop ? values.contains(
                      loop.getRegionIterArg(result.getResultNumber()))
                : computes(result);
  });
  auto pick = [&](ValueRange all) {
    return llvm::map_to_vector(kept, [&](OpResult result) {
      return mapping.lookupOrDefault(all[result.getResultNumber()]);
    });
  };
  Operation *created;
  if (loop) {
    auto shell = scf::ForOp::create(
        builder, op->getLoc(), mapping.lookupOrDefault(loop.getLowerBound()),
        mapping.lookupOrDefault(loop.getUpperBound()),
        mapping.lookupOrDefault(loop.getStep()), pick(loop.getInitArgs()),
        [](OpBuilder &, Location, Value, ValueRange) {});
    shell->setAttrs(op->getAttrDictionary());
    // Each trip has its own element of a relay.
    if (!hasStores)
      shell->setAttr(attr::kParallel, builder.getUnitAttr());
    mapping.map(loop.getInductionVar(), shell.getInductionVar());
    for (auto [result, argument] : llvm::zip(kept, shell.getRegionIterArgs()))
      mapping.map(loop.getRegionIterArg(result.getResultNumber()), argument);
    created = shell;
  } else {
    auto types = llvm::map_to_vector(kept, std::mem_fn(&Value::getType));
    created = scf::IfOp::create(builder, op->getLoc(), types,
                                mapping.lookupOrDefault(op->getOperand(0)),
                                /*addThenBlock=*/true,
                                /*addElseBlock=*/!op->getRegion(1).empty());
  }
  for (auto [from, to] : llvm::zip(op->getRegions(), created->getRegions())) {
    if (from.empty())
      continue;
    auto inside = OpBuilder::atBlockEnd(&to.front());
    copy(inside, from.front(), relays);
    scf::YieldOp::create(inside, op->getLoc(),
                         pick(from.front().getTerminator()->getOperands()));
  }
  mapping.map(kept, created->getResults());
}

void SweepSlice::copy(OpBuilder &builder, Block &block, const Relays &relays) {
  for (Operation &op : block.without_terminator()) {
    if (ops.contains(&op))
      copyOp(builder, &op, relays);
    for (Value result : op.getResults()) {
      if (!values.contains(result) || !relays.contains(result))
        continue;
      Location loc = result.getLoc();
      auto indices = llvm::map_to_vector(
          axesOf(result, sweep), [&](const RelayAxis &axis) {
            return (LinearForm::atom(mapping.lookup(axis.position)) -
                    axis.range.min)
                .build(builder, loc);
          });
      if (loaded.contains(result))
        mapping.map(result, memref::LoadOp::create(
                                builder, loc, relays.lookup(result), indices));
      else
        memref::StoreOp::create(builder, loc, mapping.lookup(result),
                                relays.lookup(result), indices);
    }
  }
}

SweepOp SweepSlice::build(const Relays &relays) {
  unsigned totals = hasReductions ? sweep.getNumResults() : 0;
  OpBuilder builder(sweep);
  auto created = SweepOp::create(
      builder, sweep.getLoc(), sweep.getLower(), sweep.getUpper(),
      sweep.getInits().take_front(totals),
      llvm::map_to_vector(llvm::seq(totals), [&](unsigned number) {
        return sweep.getCombiner(number);
      }));
  setScale(created, scaleOf(sweep));
  if (hasStores)
    created->setDiscardableAttrs(sweep->getDiscardableAttrDictionary());
  for (auto [from, to] : llvm::zip(sweep.getBody()->getArguments(),
                                   created.getBody()->getArguments())) {
    mapping.map(from, to);
    to.setLoc(from.getLoc());
  }
  Operation *yield = created.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  copy(builder, *sweep.getBody(), relays);
  for (unsigned number : llvm::seq(totals))
    yield->setOperand(
        number,
        mapping.lookup(sweep.getBody()->getTerminator()->getOperand(number)));
  return created;
}
