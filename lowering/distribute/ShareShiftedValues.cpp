#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Trips.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/model/BranchCost.h"
#include "lowering/model/Estimate.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"
#include "lowering/model/VectorRoom.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <map>
#include <set>

namespace stencil {
#define GEN_PASS_DEF_SHARESHIFTEDVALUESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Along x, along y, and along the loop in the sweep.
using Shift = std::array<int64_t, kGridRank + 1>;
using ShiftBox = std::array<Interval, kGridRank + 1>;

/// A value is its formula at a shift from the point, that of one of its loads.
struct ShiftedValue {
  int64_t formula;
  /// None for a value that is the same at all points.
  std::optional<Shift> shift;
  memref::LoadOp firstLoad;
  bool isNegated = false;
};

/// The terms of a sum, the factors of a product, or the operands of another op.
struct Chain {
  enum Kind { Sum, Product, Operands } kind = Operands;
  SmallVector<ShiftedValue, 2> values;
};

/// The values of one formula.
struct Repetition {
  SmallVector<Value> values;
  std::set<Shift> shifts;
};

/// Holds a formula for each point.
struct SharedGrid {
  Value value, buffer;
  /// The dimension along each of its axes.
  SmallVector<unsigned> dims;
  int64_t columnStart;

  SmallVector<Value> indicesAt(OpBuilder &builder, ArrayRef<Value> point,
                               Shift shift) const;
};

class ValueSharer {
public:
  ValueSharer(SweepOp sweep, scf::ForOp loop, Extents tile, bool strict)
      : sweep(sweep), loop(loop), tile(tile), strict(strict),
        body(loop ? loop.getBody() : sweep.getBody()) {}

  /// Takes what it adds to a PE's memory from `room`, which `vectors` share.
  void run(int64_t &room, const model::VectorRoom &vectors);

private:
  Value counter(unsigned dim) {
    if (dim < kGridRank)
      return sweep.isEverywhere(dim) ? nullptr : sweep.getCoordinate(dim);
    return loop ? loop.getInductionVar() : nullptr;
  }
  int64_t numberOf(const std::vector<int64_t> &key) {
    return formulas.try_emplace(key, formulas.size()).first->second;
  }
  std::optional<ShiftedValue> describe(Value value);
  std::optional<ShiftedValue> describeLoad(memref::LoadOp load);
  std::optional<Chain> partsOf(Operation *op);
  std::optional<ShiftedValue> describeOp(Operation *op);
  SetVector<Operation *> sliceOf(Value value) const;
  double gainOf(const Repetition &repetition);
  SmallVector<const Repetition *>
  outermostOf(ArrayRef<const Repetition *> repetitions);
  int64_t bytesOf(ArrayRef<const Repetition *> repetitions);
  ShiftBox boxOf(ArrayRef<const Repetition *> repetitions);
  bool staysInBounds(const Repetition &repetition, const ShiftBox &box);
  SmallVector<unsigned> axesOf(memref::LoadOp load);
  SmallVector<ShiftBox> withoutCorners(ArrayRef<const Repetition *> repetitions,
                                       const ShiftBox &box);
  SharedGrid allocate(Value value, const ShiftBox &box);
  void fill(ArrayRef<SharedGrid> grids, const ShiftBox &box);
  void share(ArrayRef<const Repetition *> repetitions);

  SweepOp sweep;
  scf::ForOp loop;
  Extents tile;
  bool strict;
  Block *body;
  std::map<std::vector<int64_t>, int64_t> formulas;
  /// For each formula, its shift from the part that comes first in its key.
  DenseMap<int64_t, Shift> anchors;
  DenseMap<Value, ShiftedValue> described;
  DenseMap<Value, Chain> chains;
  SmallVector<std::pair<Value, Value>> replacements;
};
} // namespace

template <typename T> static int64_t keyOf(T handle) {
  return int64_t(reinterpret_cast<intptr_t>(handle.getAsOpaquePointer()));
}

std::optional<ShiftedValue> ValueSharer::describe(Value value) {
  if (!isDefinedIn(value, sweep))
    return ShiftedValue{numberOf({keyOf(value)})};
  auto known = described.find(value);
  return known == described.end() ? std::nullopt : std::optional(known->second);
}

/// Each counter must index one axis, and nothing else in the sweep any.
std::optional<ShiftedValue> ValueSharer::describeLoad(memref::LoadOp load) {
  if (isDefinedIn(load.getMemRef(), sweep) ||
      mayWrite(sweep, load.getMemRef()) ||
      scaleOf(load.getMemRefType()) != kFinest || isFar(load, 0) ||
      isFar(load, 1))
    return std::nullopt;
  GridAttr grid = gridOf(load.getMemRefType());
  std::vector<int64_t> key{keyOf(Value(load.getMemRef()))};
  Shift shift{}, uses{};
  for (auto [axis, index] : llvm::enumerate(load.getIndices())) {
    LinearForm form = linearFormOf(index);
    unsigned dim =
        llvm::find(grid.getAxes(), int64_t(axis)) - grid.getAxes().begin();
    bool moves = counter(dim) && form.coefficientOf(counter(dim)) == 1;
    if (moves) {
      ++uses[dim];
      shift[dim] =
          form.constant + (dim < kGridRank ? grid.getOrigin()[dim] : 0);
      form = form - LinearForm::atom(counter(dim)) - form.constant;
    }
    if (!form.isConstant() || (dim < kGridRank && !moves))
      return std::nullopt;
    key.insert(key.end(), {moves, form.constant});
  }
  for (auto [dim, count] : llvm::enumerate(uses))
    if (count != (counter(dim) != nullptr))
      return std::nullopt;
  return ShiftedValue{numberOf(key), shift, load};
}

std::optional<Chain> ValueSharer::partsOf(Operation *op) {
  constexpr size_t kLongestChain = 16;
  Chain parts;
  if (!strict && !isAsWritten(op) && isa<arith::AddFOp, arith::SubFOp>(op))
    parts.kind = Chain::Sum;
  if (!strict && !isAsWritten(op) && isa<arith::MulFOp>(op))
    parts.kind = Chain::Product;
  for (OpOperand &use : op->getOpOperands()) {
    std::optional<ShiftedValue> part = describe(use.get());
    if (!part)
      return std::nullopt;
    size_t first = parts.values.size();
    const Chain &chain = chains[use.get()];
    if (parts.kind != Chain::Operands && chain.kind == parts.kind &&
        chain.values.size() < kLongestChain)
      parts.values.append(chain.values);
    else
      parts.values.push_back(*part);
    if (isa<arith::SubFOp>(op) && parts.kind == Chain::Sum &&
        use.getOperandNumber() == 1)
      for (ShiftedValue &term : llvm::drop_begin(parts.values, first))
        term.isNegated = !term.isNegated;
  }
  return chains[op->getResult(0)] = parts;
}

/// Gives `parts` one order and one set of signs, however the source spells
/// them. Tells whether the result of `op` on them has to be negated then.
static bool normalise(Chain &parts, Operation *op) {
  if (parts.kind != Chain::Operands)
    llvm::stable_sort(parts.values, [](const auto &a, const auto &b) {
      return std::tie(a.formula, a.shift) < std::tie(b.formula, b.shift);
    });
  if (parts.values.empty())
    return false;
  bool &first = parts.values.front().isNegated, isNegated = false;
  if (parts.kind == Chain::Sum) {
    isNegated = first;
    for (ShiftedValue &term : parts.values)
      term.isNegated ^= isNegated;
  } else if (parts.kind == Chain::Product) {
    for (ShiftedValue &factor : parts.values)
      isNegated ^= std::exchange(factor.isNegated, false);
  } else if (isa<arith::DivFOp, math::SinOp, math::TanhOp>(op)) {
    isNegated = std::exchange(first, false);
  } else if (isa<math::AbsFOp, math::CosOp>(op)) {
    first = false;
  }
  return isNegated;
}

std::optional<ShiftedValue> ValueSharer::describeOp(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return describeLoad(load);
  if (op->getNumResults() != 1 || op->getNumRegions() || !isPure(op))
    return std::nullopt;
  std::optional<Chain> parts = partsOf(op);
  if (!parts)
    return std::nullopt;
  if (!strict && isa<arith::NegFOp>(op) && !isAsWritten(op)) {
    parts->values[0].isNegated ^= true;
    return parts->values[0];
  }
  auto firstMoving = [&] {
    const auto *part = llvm::find_if(
        parts->values, [](const ShiftedValue &each) { return each.shift; });
    return part == parts->values.end() ? ShiftedValue{} : *part;
  };
  ShiftedValue result = firstMoving();
  result.isNegated = normalise(*parts, op);
  Shift origin = firstMoving().shift.value_or(Shift{});
  std::vector<int64_t> key{
      parts->kind == Chain::Operands ? keyOf(op->getName()) : parts->kind,
      keyOf(op->getAttrDictionary()), keyOf(op->getResult(0).getType())};
  for (const ShiftedValue &part : parts->values) {
    key.insert(key.end(), {part.formula, part.isNegated});
    if (part.shift)
      for (auto [own, first] : llvm::zip_equal(*part.shift, origin))
        key.push_back(own - first);
  }
  result.formula = numberOf(key);
  if (!result.shift)
    return result;
  // The first spelling says which point a value belongs to.
  auto [anchor, isNew] = anchors.try_emplace(result.formula);
  for (auto [own, first, gap] :
       llvm::zip_equal(*result.shift, origin, anchor->second)) {
    gap = isNew ? own - first : gap;
    own = first + gap;
  }
  return result;
}

/// The ops that compute `value` from its loads, in an order to run in.
SetVector<Operation *> ValueSharer::sliceOf(Value value) const {
  SetVector<Operation *> slice;
  auto add = [&](auto &self, Value part) -> void {
    Operation *op = part.getDefiningOp();
    if (!described.contains(part) || slice.contains(op))
      return;
    if (!isa<memref::LoadOp>(op))
      for (Value operand : op->getOperands())
        self(self, operand);
    slice.insert(op);
  };
  add(add, value);
  return slice;
}

/// The cycles that each point saves.
double ValueSharer::gainOf(const Repetition &repetition) {
  constexpr double kExchangeCycles = 40;
  Value value = repetition.values.front();
  if (!value.getType().isF32() || repetition.shifts.size() < 2)
    return 0;
  double cycles = 0;
  for (Operation *op : sliceOf(value))
    cycles += isa<memref::LoadOp>(op) ? 0 : model::cyclesInVector(op);
  double lanes = model::lanesAround(value.getDefiningOp(), tile),
         gain = -cycles;
  for (const Shift &shift : repetition.shifts) {
    gain += cycles;
    // An edge of the tile is sent and received.
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      if (shift[dim])
        gain -= 2 / double(tile[dim]) + kExchangeCycles / lanes;
  }
  return gain;
}

/// The points at which the formulas are wanted.
ShiftBox ValueSharer::boxOf(ArrayRef<const Repetition *> repetitions) {
  ShiftBox box;
  for (auto [dim, range] : llvm::enumerate(box)) {
    Interval own = counter(dim) ? intervalOf(LinearForm::atom(counter(dim)))
                                : Interval{0, 0};
    range = Interval::empty();
    for (const Repetition *repetition : repetitions)
      for (const Shift &shift : repetition->shifts)
        range = range.hull({own.min + shift[dim], own.max + shift[dim]});
  }
  return box;
}

/// For each dimension, the axis of `load` that runs along it.
SmallVector<unsigned> ValueSharer::axesOf(memref::LoadOp load) {
  return llvm::map_to_vector(llvm::seq(kGridRank + 1), [&](unsigned dim) {
    auto moves = [&](Value index) {
      return counter(dim) && linearFormOf(index).coefficientOf(counter(dim));
    };
    return unsigned(llvm::find_if(load.getIndices(), moves) -
                    load.getIndices().begin());
  });
}

bool ValueSharer::staysInBounds(const Repetition &repetition,
                                const ShiftBox &box) {
  Value value = repetition.values.front();
  for (Operation *op : sliceOf(value))
    if (auto load = dyn_cast<memref::LoadOp>(op))
      for (auto [dim, axis] : llvm::enumerate(axesOf(load))) {
        if (!counter(dim))
          continue;
        int64_t gap = linearFormOf(load.getIndices()[axis]).constant -
                      (*described.at(value).shift)[dim];
        if (box[dim].min + gap < 0 ||
            box[dim].max + gap >= load.getMemRefType().getDimSize(axis))
          return false;
      }
  return true;
}

/// `box` in pieces. A star never reads the corners, which may hold anything,
/// and a zero there would send a division down its slow path at every step.
SmallVector<ShiftBox>
ValueSharer::withoutCorners(ArrayRef<const Repetition *> repetitions,
                            const ShiftBox &box) {
  bool hasFunction = false;
  for (const Repetition *repetition : repetitions) {
    for (const Shift &shift : repetition->shifts)
      if (llvm::count(shift, 0) < kGridRank)
        return {box};
    for (Operation *op : sliceOf(repetition->values.front()))
      hasFunction |= model::functionCostOf(op).has_value();
  }
  if (!hasFunction)
    return {box};
  ShiftBox core = box;
  for (auto [dim, range] : llvm::enumerate(core))
    if (counter(dim))
      range = range.intersect(intervalOf(LinearForm::atom(counter(dim))));
  if (core == box || llvm::any_of(core, std::mem_fn(&Interval::isEmpty)))
    return {box};
  SmallVector<ShiftBox> pieces;
  auto add = [&](unsigned dim, Interval range) {
    if (!range.isEmpty())
      pieces.emplace_back(core)[dim] = range;
  };
  for (unsigned dim : llvm::reverse(llvm::seq(kGridRank + 1))) {
    if (core[dim] == box[dim])
      continue;
    if (pieces.empty()) {
      add(dim, box[dim]);
      continue;
    }
    add(dim, {box[dim].min, core[dim].min - 1});
    add(dim, {core[dim].max + 1, box[dim].max});
  }
  return pieces;
}

/// A temporary grid whose axes are in the order of the array's.
SharedGrid ValueSharer::allocate(Value value, const ShiftBox &box) {
  SmallVector<unsigned> axes = axesOf(described.at(value).firstLoad), dims;
  for (unsigned dim = 0; dim < axes.size(); ++dim)
    if (counter(dim))
      dims.push_back(dim);
  llvm::sort(dims, [&](unsigned a, unsigned b) { return axes[a] < axes[b]; });
  SmallVector<int64_t> shape, gridAxes(kGridRank, kReplicated);
  for (unsigned dim : dims) {
    if (dim < kGridRank)
      gridAxes[dim] = std::ssize(shape);
    shape.push_back(dim < kGridRank ? box[dim].max + 1 : box[dim].size());
  }
  OpBuilder ahead(sweep);
  Location loc = value.getLoc();
  auto buffer = memref::AllocOp::create(
      ahead, loc,
      MemRefType::get(shape, value.getType(), AffineMap(),
                      GridAttr::get(ahead.getContext(), gridAxes, {0, 0})));
  buffer->setAttr(
      attr::kName,
      ahead.getStringAttr(nameIn(loc).empty() ? "shared" : nameIn(loc)));
  return {value, buffer, dims, box.back().min};
}

SmallVector<Value> SharedGrid::indicesAt(OpBuilder &builder,
                                         ArrayRef<Value> point,
                                         Shift shift) const {
  shift.back() -= columnStart;
  return llvm::map_to_vector(dims, [&](unsigned dim) {
    return (LinearForm::atom(point[dim]) + shift[dim])
        .build(builder, value.getLoc());
  });
}

/// A new sweep computes each formula once for each point of `box`.
void ValueSharer::fill(ArrayRef<SharedGrid> grids, const ShiftBox &box) {
  OpBuilder builder(sweep);
  Extents lower, upper;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    lower[dim] = counter(dim) ? box[dim].min : SweepOp::kEverywhere;
    upper[dim] = counter(dim) ? box[dim].max + 1 : SweepOp::kEverywhere;
  }
  auto producer = SweepOp::create(builder, sweep.getLoc(), lower, upper);
  SmallVector<Value> point(producer.getBody()->getArguments());
  builder.setInsertionPointToStart(producer.getBody());
  if (loop) {
    auto index = [&](int64_t value) {
      return LinearForm(value).build(builder, loop.getLoc());
    };
    Value first = index(box.back().min), end = index(box.back().max + 1);
    auto column =
        scf::ForOp::create(builder, loop.getLoc(), first, end, index(1));
    column->setAttr(attr::kParallel, builder.getUnitAttr());
    point.push_back(column.getInductionVar());
    builder.setInsertionPointToStart(column.getBody());
  }

  SmallVector<Value> results;
  for (const SharedGrid &grid : grids) {
    Shift own = *described.at(grid.value).shift;
    IRMapping mapping;
    for (Operation *op : sliceOf(grid.value)) {
      SmallVector<Value> indices;
      if (Access access{op})
        for (Value index : access.indices()) {
          LinearForm form = linearFormOf(index);
          for (auto [dim, place] : llvm::enumerate(point))
            if (counter(dim))
              form = form.substitute(counter(dim),
                                     LinearForm::atom(place) - own[dim]);
          indices.push_back(form.build(builder, op->getLoc()));
        }
      Operation *copy = builder.clone(*op, mapping);
      for (auto [axis, index] : llvm::enumerate(indices))
        Access(copy).setIndex(axis, index);
    }
    results.push_back(mapping.lookup(grid.value));
  }
  // Last, so that CSE can merge the loads.
  for (auto [grid, result] : llvm::zip_equal(grids, results))
    memref::StoreOp::create(builder, result.getLoc(), result, grid.buffer,
                            grid.indicesAt(builder, point, {}));
}

void ValueSharer::share(ArrayRef<const Repetition *> repetitions) {
  ShiftBox box = boxOf(repetitions);
  SmallVector<SharedGrid> grids;
  for (const Repetition *repetition : repetitions) {
    const SharedGrid &grid =
        grids.emplace_back(allocate(repetition->values.front(), box));
    for (Value use : repetition->values) {
      OpBuilder here(use.getDefiningOp());
      SmallVector<Value> indices = grid.indicesAt(
          here, {counter(0), counter(1), counter(2)}, *described.at(use).shift);
      Value kept =
          memref::LoadOp::create(here, use.getLoc(), grid.buffer, indices);
      if (described.at(use).isNegated != described.at(grid.value).isNegated)
        kept = arith::NegFOp::create(here, use.getLoc(), kept);
      replacements.emplace_back(use, kept);
    }
  }
  for (const ShiftBox &piece : withoutCorners(repetitions, box))
    fill(grids, piece);
}

/// Those that something other than the rest of them uses.
SmallVector<const Repetition *>
ValueSharer::outermostOf(ArrayRef<const Repetition *> repetitions) {
  DenseSet<Value> shared;
  for (const Repetition *repetition : repetitions)
    shared.insert_range(repetition->values);
  return llvm::filter_to_vector(repetitions, [&](const Repetition *repetition) {
    return llvm::any_of(repetition->values, [&](Value value) {
      return llvm::any_of(value.getUsers(), [&](Operation *user) {
        return user->getNumResults() != 1 ||
               !shared.contains(user->getResult(0));
      });
    });
  });
}

int64_t ValueSharer::bytesOf(ArrayRef<const Repetition *> repetitions) {
  ShiftBox box = boxOf(repetitions);
  int64_t bytes = 4 * std::ssize(repetitions) * box.back().size();
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    bytes *=
        tile[dim] + box[dim].size() -
        std::max<int64_t>(sweep.getUpper()[dim] - sweep.getLower()[dim], 1);
  return bytes;
}

void ValueSharer::run(int64_t &room, const model::VectorRoom &vectors) {
  std::map<int64_t, Repetition> repetitions;
  for (Operation &op : body->without_terminator())
    if (std::optional<ShiftedValue> value = describeOp(&op)) {
      described[op.getResult(0)] = *value;
      if (!value->shift)
        continue;
      repetitions[value->formula].values.push_back(op.getResult(0));
      repetitions[value->formula].shifts.insert(*value->shift);
    }
  constexpr double kLeastGain = 4;
  SmallVector<const Repetition *> worthSharing, functionsAlone;
  for (const Repetition &repetition : llvm::make_second_range(repetitions)) {
    if (gainOf(repetition) < kLeastGain)
      continue;
    worthSharing.push_back(&repetition);
    if (model::functionCostOf(repetition.values[0].getDefiningOp()))
      functionsAlone.push_back(&repetition);
  }
  if (worthSharing.empty())
    return;

  // Divisions and roots alone save less, but may leave room for wider strips.
  SmallVector<const Repetition *> outermost;
  double least = vectors.startCycles(room);
  for (ArrayRef<const Repetition *> choice : {worthSharing, functionsAlone}) {
    SmallVector<const Repetition *> some = outermostOf(choice);
    if (some.empty())
      continue;
    // These ops leave this sweep, but one copy of each formula is still
    // computed, in the new one.
    SetVector<Operation *> spared;
    for (const Repetition *repetition : some)
      for (Value value : repetition->values)
        spared.insert_range(sliceOf(value));
    DenseSet<int64_t> moved;
    double lanes = model::lanesAround(spared.front(), tile);
    double cycles = vectors.startCycles(room - bytesOf(some));
    for (Operation *op : spared)
      if (!isa<memref::LoadOp>(op) &&
          !moved.insert(described.at(op->getResult(0)).formula).second)
        cycles -= lanes * model::cyclesInVector(op);
    if (cycles < least)
      std::tie(least, outermost) = std::pair(cycles, some);
  }
  if (outermost.empty())
    return;
  ShiftBox box = boxOf(outermost);
  room -= bytesOf(outermost);
  // One sweep computes only once what the formulas have in common.
  DenseSet<int64_t> functions;
  bool haveCommonPart = false;
  for (const Repetition *repetition : outermost) {
    DenseSet<int64_t> own;
    for (Operation *op : sliceOf(repetition->values.front()))
      if (model::functionCostOf(op))
        own.insert(described.at(op->getResult(0)).formula);
    for (int64_t formula : own)
      haveCommonPart |= !functions.insert(formula).second;
  }
  if (haveCommonPart &&
      llvm::all_of(outermost, [&](const Repetition *repetition) {
        return staysInBounds(*repetition, box);
      }))
    share(outermost);
  else
    for (const Repetition *repetition : outermost)
      if (staysInBounds(*repetition, boxOf(repetition)))
        share(repetition);
  for (auto [value, load] : replacements)
    value.replaceAllUsesWith(load);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

namespace {
struct ShareShiftedValues
    : stencil::impl::ShareShiftedValuesPassBase<ShareShiftedValues> {
  using ShareShiftedValuesPassBase::ShareShiftedValuesPassBase;

  void runOnOperation() override {
    // For what distribution fetches.
    constexpr int64_t kReserve = 2048;
    func::FuncOp kernel = getOperation();
    auto sizes = kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    if (!sizes)
      return;
    Extents tile{sizes[0], sizes[1]};
    int64_t room = factsOf(chip).memoryBytes - factsOf(chip).systemBytes;
    {
      model::Estimate estimate(kernel, {.chip = chip});
      room -= estimate.dataBytes(tile) + estimate.codeBytes() + kReserve +
              reservedBytesOf(kernel);
    }
    SmallVector<SweepOp> sweeps;
    kernel.walk([&](SweepOp sweep) {
      if (sweep->getDiscardableAttrDictionary().empty())
        sweeps.push_back(sweep);
    });
    model::VectorRoom vectors;
    kernel.walk([&](Block *block) {
      Operation *end = &block->back();
      if (end->getParentOfType<SweepOp>())
        vectors.add(
            model::VectorDemand::of(*block, model::lanesAround(end, tile)));
    });
    for (SweepOp sweep : sweeps) {
      for (auto loop : sweep.getOps<scf::ForOp>())
        if (loop->hasAttr(attr::kParallel) && isOneInteger(loop.getStep()) &&
            getConstantIntValue(loop.getLowerBound()) &&
            constantTripCount(loop) > 0)
          ValueSharer(sweep, loop, tile, strict).run(room, vectors);
      ValueSharer(sweep, nullptr, tile, strict).run(room, vectors);
    }
  }
};
} // namespace
