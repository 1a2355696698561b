#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/SweepSlice.h"
#include "lowering/distribute/WeightedSum.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/Estimate.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"

namespace stencil {
#define GEN_PASS_DEF_SHORTENPIPELINESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// What a point must be spared, in scalar cycles, to pay for a relay.
constexpr double kLeastGain = 16;

namespace {
/// The values of an ordered sweep that can be computed before any point runs.
class EarlyValues {
public:
  explicit EarlyValues(SweepOp sweep) : sweep(sweep) {}

  /// Whether it can be, and the loops and branches around it can too.
  bool contains(Value value) {
    return !isDefinedIn(value, sweep) ||
           (needsNoNewValue(value) &&
            isReached(value.getParentBlock()->getParentOp()));
  }

private:
  bool needsNoNewValue(Value value);
  bool needsNoNewValue(Operation *op);
  bool isReached(Operation *scope);

  SweepOp sweep;
  DenseMap<Operation *, bool> known;
};

class PipelineShortener {
public:
  PipelineShortener(SweepOp sweep, Extents tile, int64_t &room)
      : sweep(sweep), room(room) {
    for (auto [size, scale] : llvm::zip_equal(tile, scaleOf(sweep)))
      points *= Ratio::of(size, scale).finer;
  }

  void moveAhead(bool mayReorder);
  void moveBehind();

private:
  void takeReciprocals();
  void gatherEarlyTerms();
  bool reserve(ArrayRef<Value> values);
  void become(SweepOp shorter, SweepOp reducing);

  SweepOp sweep;
  int64_t points = 1;
  int64_t &room;
};
} // namespace

bool EarlyValues::isReached(Operation *scope) {
  if (scope == sweep)
    return true;
  auto loop = dyn_cast<scf::ForOp>(scope);
  return isa<scf::ForOp, scf::IfOp>(scope) &&
         llvm::all_of(
             scope->getOperands().drop_back(loop ? loop.getNumResults() : 0),
             [&](Value operand) { return contains(operand); }) &&
         isReached(scope->getParentOp());
}

bool EarlyValues::needsNoNewValue(Value value) {
  if (Operation *op = value.getDefiningOp())
    return needsNoNewValue(op);
  return loopOfCounter(value) || value == sweep.getCoordinate(0) ||
         value == sweep.getCoordinate(1);
}

bool EarlyValues::needsNoNewValue(Operation *op) {
  if (auto answer = known.find(op); answer != known.end())
    return answer->second;
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  WalkResult walk = op->walk([&](Operation *part) {
    Access load(part);
    bool isEarly = load ? !load.isStore() && !isFresh(part) &&
                              !mayReadOwnStore(load, sweep)
                        : part->getNumRegions() || isMemoryEffectFree(part);
    return isEarly ? WalkResult::advance() : WalkResult::interrupt();
  });
  bool isEarly =
      !walk.wasInterrupted() &&
      llvm::all_of(inputs, [&](Value input) { return contains(input); });
  return known[op] = isEarly;
}

/// A division takes longer than all the rest of a usual point.
void PipelineShortener::takeReciprocals() {
  SmallVector<arith::DivFOp> divisions;
  EarlyValues early(sweep);
  sweep.walk([&](arith::DivFOp division) {
    if (division.getType().isF32() && !isAsWritten(division) &&
        isDefinedIn(division.getRhs(), sweep) &&
        early.contains(division.getRhs()) && !early.contains(division))
      divisions.push_back(division);
  });
  for (arith::DivFOp division : divisions) {
    Location loc = division.getLoc();
    OpBuilder builder(sweep);
    Value one =
        arith::ConstantOp::create(builder, loc, builder.getF32FloatAttr(1));
    builder.setInsertionPoint(division);
    Value inverse = arith::DivFOp::create(builder, loc, one, division.getRhs());
    division.replaceAllUsesWith(
        arith::MulFOp::create(builder, loc, division.getLhs(), inverse)
            .getResult());
    division.erase();
  }
}

/// Reorders each sum that a store needs, so that its early terms are one.
void PipelineShortener::gatherEarlyTerms() {
  SweepSlice stores(sweep);
  stores.addStores();
  WeightedSums sums(sweep);
  SmallVector<Operation *> roots;
  sweep.walk([&](Block *block) {
    for (Operation *root : sums.rootsIn(*block))
      if (stores.computes(root->getResult(0)))
        roots.push_back(root);
  });
  for (Operation *root : roots) {
    EarlyValues known(sweep);
    SmallVector<WeightedTerm> early, late;
    for (const WeightedTerm &term : sums.termsOf(root))
      (!term.value || known.contains(term.value) ? early : late)
          .push_back(term);
    if (early.size() < 2 || late.empty())
      continue;
    late.push_back({sums.build(root, early)});
    sums.replace(root, late);
  }
}

static double cyclesOf(ArrayRef<Operation *> ops) {
  double cycles = 0;
  for (Operation *op : ops)
    if (op->getNumResults() == 1 && isa<FloatType>(op->getResult(0).getType()))
      cycles += model::cyclesOfScalar(op);
  return cycles;
}

/// Takes room for the relays of `values`, if there is enough.
bool PipelineShortener::reserve(ArrayRef<Value> values) {
  int64_t bytes = 0;
  for (Value value : values) {
    std::optional<int64_t> instances = instancesOf(value);
    if (!instances || *instances > room || !value.getType().isIntOrFloat())
      return false;
    bytes += bytesOf(storageTypeOf(value.getType()), points * *instances);
  }
  if (bytes > room)
    return false;
  room -= bytes;
  return true;
}

void PipelineShortener::become(SweepOp shorter, SweepOp reducing) {
  sweep.replaceAllUsesWith(reducing.getResults());
  std::exchange(sweep, shorter).erase();
}

void PipelineShortener::moveAhead(bool mayReorder) {
  if (mayReorder) {
    takeReciprocals();
    gatherEarlyTerms();
  }
  EarlyValues early(sweep);
  SweepSlice rest(sweep, [&](Value value) {
    if (!value.getType().isF32() || !early.contains(value))
      return false;
    SweepSlice own(sweep);
    own.add(value);
    return cyclesOf(own.operations()) >= kLeastGain && reserve(value);
  });
  rest.addStores();
  rest.addReductions();
  if (rest.inputs().empty())
    return;

  Relays relays = allocateRelays(sweep, rest.inputs());
  SweepSlice ahead(sweep);
  for (Value value : rest.inputs())
    ahead.add(value);
  ahead.build(relays);
  SweepOp shorter = rest.build(relays);
  become(shorter, shorter);
}

void PipelineShortener::moveBehind() {
  if (sweep.getNumResults() == 0)
    return;
  SweepSlice stores(sweep);
  stores.addStores();
  SweepSlice behind(sweep, [&](Value value) {
    if (Access load{value.getDefiningOp()})
      return isDefinedIn(load.buffer(), sweep) ||
             mayWrite(sweep, load.buffer());
    return isa<FloatType>(value.getType()) && stores.computes(value);
  });
  behind.addReductions();
  // An op that is copied whole may store, or load what has been overwritten.
  if (llvm::any_of(behind.operations(), llvm::IsaPred<scf::WhileOp>) ||
      cyclesOf(behind.operations()) <
          kLeastGain / 2 * double(behind.inputs().size() + 1) ||
      !reserve(behind.inputs()))
    return;

  Relays relays = allocateRelays(sweep, behind.inputs());
  for (Value value : behind.inputs())
    stores.add(value);
  SweepOp shorter = stores.build(relays);
  become(shorter, behind.build(relays));
}

namespace {
struct ShortenPipelines
    : stencil::impl::ShortenPipelinesPassBase<ShortenPipelines> {
  using ShortenPipelinesPassBase::ShortenPipelinesPassBase;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    auto sizes = kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    SmallVector<SweepOp> sweeps;
    kernel.walk([&](SweepOp sweep) {
      if (SweepOrder::of(sweep))
        sweeps.push_back(sweep);
    });
    if (!sizes || sweeps.empty())
      return;

    // The vectors will want temporaries of their own.
    constexpr int64_t kReserve = 4096;
    Extents tile{sizes[0], sizes[1]};
    int64_t room = factsOf(chip).memoryBytes - factsOf(chip).systemBytes;
    {
      model::Estimate estimate(kernel, {.chip = chip});
      room -= estimate.dataBytes(tile) + estimate.codeBytes() + kReserve +
              reservedBytesOf(kernel);
    }
    for (SweepOp sweep : sweeps) {
      PipelineShortener shortener(sweep, tile, room);
      shortener.moveAhead(!strict);
      shortener.moveBehind();
    }
  }
};
} // namespace
