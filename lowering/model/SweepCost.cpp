#include "lowering/model/SweepCost.h"

#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Parity.h"
#include "lowering/analysis/Trips.h"
#include "lowering/model/BranchCost.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/PairCosts.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

SweepCost::SweepCost(SweepOp sweep, const Options &options)
    : sweep(sweep), chip(options.chip), vectorises(options.optimise),
      folds(!options.strictFloats) {
  Stretch whole;
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    whole.box[dim] =
        std::max<int64_t>(sweep.getUpper()[dim] - sweep.getLower()[dim], 1);
  addBlock(*sweep.getBody(), whole);
}

static bool testsColour(Operation &op, SweepOp sweep) {
  std::optional<Guard> guard = Guard::of(&op);
  return guard && !SweepOrder::of(sweep) &&
         llvm::any_of(guard->facts(), [&](const Fact &fact) {
           auto test = ColourTest::of(fact.condition, sweep);
           return test && !test->counters.empty();
         });
}

void SweepCost::addBlock(Block &block, Stretch place) {
  varying.insert_range(block.getArguments());
  // Loops will visit only the points of the right colour, and test nothing.
  for (Operation &op : block)
    if (vectorises && testsColour(op, sweep) &&
        llvm::all_of(block.without_terminator(), [&](Operation &other) {
          return &other == &op || wouldOpBeTriviallyDead(&other);
        })) {
      for (Operation &other : block)
        varying.insert_range(other.getResults());
      place.runs /= 2;
      place.lanes /= 2;
      return addBlock(*Guard::of(&op)->work, place);
    }
  Stretch own = place;
  for (Operation &op : block.without_terminator()) {
    bool readsSlot = Access(&op) && Access(&op).indices().empty();
    // What is the same at every point will be hoisted.
    if (op.getNumRegions() == 0 && op.getNumResults() == 1 &&
        !isa<memref::AllocaOp, memref::AllocOp>(op) && !readsSlot &&
        llvm::none_of(op.getOperands(),
                      [&](Value operand) { return varies(operand); }))
      continue;
    varying.insert_range(op.getResults());
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      addBranch(branch, place);
      own.scalarCycles += 1;
      own.leftCycles += varies(branch.getCondition());
      continue;
    }
    if (op.getNumRegions() == 0 && !addPairOp(&op, own))
      addOp(&op, own);
    for (Region &region : op.getRegions()) {
      double trips = runsOf(region.front().getTerminator(), op.getParentOp());
      Stretch inner = place;
      inner.runs *= trips;
      inner.lanes *= op.hasAttr(attr::kParallel) ? std::max(trips, 1.0) : 1;
      inner.isLoopBody = true;
      addBlock(region.front(), inner);
    }
  }
  stretches.push_back(own);
}

/// If `condition` holds for only one value of some coordinates or counters,
/// confines `place` to that.
bool SweepCost::narrow(Value condition, Stretch &place) const {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    bool isNarrow = narrow(both.getLhs(), place);
    return narrow(both.getRhs(), place) || isNarrow;
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return false;
  LinearForm gap = linearFormOf(test.getLhs()) - linearFormOf(test.getRhs());
  for (const LinearForm::Term &term : gap.terms) {
    auto argument = dyn_cast<BlockArgument>(term.atom);
    if (!argument || !varies(argument))
      continue;
    if (scf::ForOp loop = loopOfCounter(argument))
      place.runs /= std::max(
          runsOf(loop.getBody()->getTerminator(), loop->getParentOp()), 1.0);
    else if (argument.getOwner()->getParentOp() == sweep &&
             argument.getArgNumber() < kGridRank)
      place.box[argument.getArgNumber()] = 1;
    else
      continue;
    return true;
  }
  return false;
}

void SweepCost::addBranch(scf::IfOp branch, Stretch place) {
  place.isLoopBody = false;
  if (isRare(branch.getCondition())) {
    if (branch.elseBlock())
      addBlock(*branch.elseBlock(), place);
    return;
  }
  // A tile of any size, since only the lanes of short vectors would differ.
  constexpr Pair kTypicalTile{8, 8};
  if (vectorises && varies(branch.getCondition()) &&
      BranchCost(branch, kTypicalTile, !folds).isQuickerMasked()) {
    for (Region &arm : branch->getRegions())
      if (!arm.empty())
        addBlock(arm.front(), place);
    return;
  }
  if (varies(branch.getCondition())) {
    place.lanes = 1;
    place.spansTile = false;
  }
  Stretch taken = place;
  if (!narrow(branch.getCondition(), taken))
    taken.runs = place.runs /= 2;
  addBlock(*branch.thenBlock(), taken);
  if (branch.elseBlock())
    addBlock(*branch.elseBlock(), place);
}

/// False unless `op` is arithmetic on doubles that will be pairs of floats.
bool SweepCost::addPairOp(Operation *op, Stretch &stretch) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<Float64Type>) ||
      !op->getParentOfType<func::FuncOp>()->hasAttr(attr::kPairs))
    return false;
  int64_t count = floatOpsForPair(op);
  if (count == 0 && !isa<arith::TruncFOp>(op)) {
    constexpr double kCallCycles = 600;
    stretch.scalarCycles += kCallCycles;
    stretch.leftCycles += kCallCycles;
  }
  DsdOperand empty{.kind = DsdOperand::Memory, .elements = 0, .stride = 1};
  double start = cyclesOfVector(VectorKind::Add, {empty, empty, empty}, chip);
  // Scalars mostly wait for each other, and most of the vectors are sums.
  constexpr double kScalarCycles = 1.5, kElementCycles = 0.7;
  stretch.scalarCycles += kScalarCycles * double(count);
  stretch.elementCycles += kElementCycles * double(count);
  stretch.startCycles += start * double(count);
  stretch.vectors += count;
  // Where memory is short, these are scalar instructions or calls.
  opCount += 1 + count / 8;
  return true;
}

bool SweepCost::scales(Operation *op) const {
  return (isa<arith::MulFOp>(op) &&
          !(varies(op->getOperand(0)) && varies(op->getOperand(1)))) ||
         (folds && isa<arith::DivFOp>(op) && !varies(op->getOperand(1)));
}

/// Whether `op` scales a term of a sum, and so rides on its addition.
bool SweepCost::isFused(Operation *op) const {
  if (!folds || !scales(op) || !op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  return isa<arith::AddFOp, arith::SubFOp>(user) || scales(user);
}

/// The vector operation that `op` becomes, and how many passes it makes.
std::optional<std::pair<VectorKind, int>>
SweepCost::vectorFormOf(Operation *op) const {
  if (scales(op))
    return std::pair(VectorKind::Multiply, 1);
  if (std::optional<VectorKind> kind = vectorKindOf(op))
    return std::pair(*kind, 1);
  // One pass looks for NaNs.
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return std::pair(VectorKind::Maximum, 2);
  return std::nullopt;
}

void SweepCost::addOp(Operation *op, Stretch &stretch) {
  double scalar = scales(op) ? 1 : cyclesOfScalar(op);
  stretch.scalarCycles += scalar;
  stretch.addressCycles += Access(op) ? scalar - 1 : 0;
  if (scalar == 0 || isa<memref::LoadOp>(op) || isFused(op))
    return;
  ++opCount;
  auto severalOf = [&](Operation *any) {
    std::optional<FormCost> cost = folds ? functionCostOf(any) : std::nullopt;
    return cost ? cost : wordCostOf(any);
  };
  auto isInMemory = [&](Value value) {
    Operation *source = value.getDefiningOp();
    return source && varies(value) &&
           (Access(source) || vectorFormOf(source) || severalOf(source));
  };
  std::optional<std::pair<VectorKind, int>> form = vectorFormOf(op);
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    Operation *source = store.getValue().getDefiningOp();
    if (varies(store.getValue()) && source && vectorFormOf(source))
      return;
    if (!varies(store.getValue()) || isInMemory(store.getValue()))
      form = {VectorKind::Move, 1};
  }
  if (std::optional<FormCost> cost = form ? std::nullopt : severalOf(op)) {
    DsdOperand empty{.kind = DsdOperand::Memory, .elements = 0, .stride = 1};
    stretch.startCycles +=
        cost->operations *
        cyclesOfVector(VectorKind::Move, {empty, empty}, chip);
    stretch.elementCycles += cost->cycles;
    ++stretch.vectors;
    return;
  }
  if (!form) {
    stretch.leftCycles +=
        scalar +
        kAccessCycles * double(llvm::count_if(op->getOperands(), isInMemory));
    return;
  }

  auto cyclesFor = [&](double elements) {
    DsdOperand column{
        .kind = DsdOperand::Memory, .elements = elements, .stride = 1};
    SmallVector<DsdOperand, 3> operands(2, column);
    if (form->first != VectorKind::Move &&
        llvm::all_of(op->getOperands(),
                     [&](Value operand) { return varies(operand); }))
      operands.resize(1 + op->getNumOperands(), column);
    return form->second * cyclesOfVector(form->first, operands, chip);
  };
  constexpr double kLong = 1024;
  double start = cyclesFor(0);
  stretch.vectors += form->second;
  stretch.startCycles += start;
  stretch.elementCycles += (cyclesFor(kLong) - start) / kLong;
}

double SweepCost::cycles(Extents tile) const {
  std::optional<SweepOrder> order = SweepOrder::of(sweep);
  double total = 0;
  for (const Stretch &stretch : stretches) {
    double points = double(std::min(tile[0], stretch.box[0])) *
                    double(std::min(tile[1], stretch.box[1]));
    double elements = stretch.runs * points;
    bool loops =
        stretch.isLoopBody || (&stretch == &stretches.back() && points > 1);
    double best = elements * (stretch.scalarCycles + loops * kBackEdgeCycles);
    // With one element, every address is a constant.
    if (elements <= 1)
      best -= elements * stretch.addressCycles;
    double lanes = stretch.lanes * (stretch.spansTile ? points : 1);
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      if (order && order->steps[dim] != 0 && stretch.spansTile)
        lanes /= double(std::min(tile[dim], stretch.box[dim]));
    if (vectorises && lanes > 1) {
      double starts = elements / lanes, perStart = stretch.startCycles;
      // In a loop, descriptors are made as it runs.
      if (starts > 1)
        perStart += kBackEdgeCycles * loops +
                    kDescriptorCycles * double(stretch.vectors);
      double left = stretch.leftCycles;
      best = std::min(best, starts * perStart +
                                elements * (stretch.elementCycles + left +
                                            (left > 0) * kBackEdgeCycles));
    }
    total += best;
  }
  return total;
}
