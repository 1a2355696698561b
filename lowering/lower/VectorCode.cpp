#include "lowering/lower/VectorCode.h"

#include "lowering/analysis/Dependence.h"
#include "lowering/distribute/VectorOps.h"
#include "lowering/distribute/View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;

double stencil::scalarCyclesOf(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      op->hasTrait<OpTrait::IsTerminator>())
    return 0;
  if (isa<arith::DivFOp, arith::DivSIOp, arith::RemSIOp>(op) ||
      (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp>(op)))
    return 50;
  double cycles = Access(op) ? 3 : 1;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      cycles += scalarCyclesOf(&inner);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return (cycles + kBackEdgeCycles) * std::max<int64_t>(capacityOf(loop), 1);
  return cycles;
}

Value stencil::buildCount(OpBuilder &builder, Location loc, Value lower,
                          Value upper, int64_t step) {
  Value span = (linearFormOf(upper) - linearFormOf(lower) + (step - 1))
                   .build(builder, loc);
  return builder.createOrFold<arith::DivSIOp>(
      loc, span, arith::ConstantIndexOp::create(builder, loc, step));
}

namespace {
struct Dimension {
  Value counter;
  int64_t step;
  Strip strip;
};

/// Where a result is written. `store` is set if that is the user's array.
struct Target {
  View view;
  Operation *store = nullptr;
};

class Writer {
public:
  Writer(OpBuilder &builder, const Band &band, const TargetFacts &facts,
         bool strict)
      : builder(builder), band(band), facts(facts), strict(strict) {}

  SmallVector<Value> writeDimension(scf::ForOp loop, const Strip &strip,
                                    ValueRange accumulators);
  double cycles = 0;

private:
  SmallVector<Value> writeBlock(Block &block);
  void writeOp(Operation *op);
  void writeControl(Operation *op);
  void writeSum(Operation *op);
  void writeScalarOp(Operation *op);
  void saveLoadsClobberedBy(Operation *writer);

  void computeInto(Value value, const Target &target);
  void computeVectorOp(Operation *op, const Target &target);
  void emit(VectorKind kind, Value destination, ArrayRef<Value> operands,
            Location loc);
  /// A scalar for a uniform value, otherwise a view of its lanes.
  Value operandOf(Value value);
  View lanesOf(Value value);
  View lanesOf(Access access);
  View newTemporary(Type element, Location loc, ArrayRef<int64_t> shape = {});
  View overBand(View view) const;
  bool isPending(Value value, Role role) const;
  bool reads(Value value, Operation *store) const;

  using LaneBody = function_ref<SmallVector<Value>(ValueRange)>;
  void prepareScalar(Value value, DenseSet<Value> &seen);
  SmallVector<Value> forEachLane(Location loc, ValueRange carried,
                                 LaneBody body);
  Value inLane(Value value);
  View laneOf(View view) const;
  void storeInLane(Value value, const View &view);

  double laneCount() const;
  LinearForm mapped(const LinearForm &form) const;

  OpBuilder &builder;
  const Band &band;
  const TargetFacts &facts;
  bool strict;
  SmallVector<Dimension> dimensions;
  /// How often the code that is being written runs.
  double repeats = 1;
  /// Uniform values and accumulators.
  IRMapping scalars;
  /// Computed values, over the dimensions that were open then. A private
  /// array's own axes follow those.
  DenseMap<Value, View> vectors;
  /// The counters of the scalar loop that is being written, and its values.
  SmallVector<Value> lane;
  IRMapping laneValues;
};
} // namespace

double Writer::laneCount() const {
  double count = 1;
  for (const Dimension &dimension : dimensions)
    count *= dimension.strip.capacity;
  return count;
}

LinearForm Writer::mapped(const LinearForm &form) const {
  LinearForm result = form.constant;
  for (auto [atom, coefficient] : form.terms)
    result += LinearForm::atom(scalars.lookupOrDefault(atom)) * coefficient;
  return result;
}

View Writer::overBand(View view) const {
  view.strides.resize(dimensions.size(), 0);
  view.sizes = llvm::map_to_vector(dimensions, [](const Dimension &dimension) {
    return getAsOpFoldResult(dimension.strip.count);
  });
  return view;
}

View Writer::newTemporary(Type element, Location loc, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> whole(shape);
  for (const Dimension &dimension : dimensions)
    whole.push_back(dimension.strip.capacity);
  View view = View::of(
      memref::AllocOp::create(builder, loc, MemRefType::get(whole, element)));
  // The lanes lie side by side in memory, but come first in the view.
  std::rotate(view.strides.begin(), view.strides.begin() + shape.size(),
              view.strides.end());
  std::rotate(view.sizes.begin(), view.sizes.begin() + shape.size(),
              view.sizes.end());
  return view;
}

View Writer::lanesOf(Access access) {
  bool isPrivate = band.varies(access.buffer());
  View array = isPrivate ? vectors.at(access.buffer())
                         : View::of(scalars.lookupOrDefault(access.buffer()));
  unsigned ownAxes = access.indices().size();
  LinearForm address;
  for (auto [index, stride] : llvm::zip_equal(
           access.indices(), ArrayRef(array.strides).take_back(ownAxes)))
    address += linearFormOf(index) * stride;

  array.strides.pop_back_n(ownAxes);
  View view = overBand(array);
  for (auto [dimension, stride] : llvm::zip_equal(dimensions, view.strides)) {
    int64_t coefficient = address.coefficientOf(dimension.counter);
    stride += coefficient * dimension.step;
    view.offset += dimension.strip.first * coefficient;
    address = address.substitute(dimension.counter, 0);
  }
  view.offset += mapped(address);
  return view;
}

bool Writer::isPending(Value value, Role role) const {
  return band.varies(value) && !vectors.contains(value) &&
         !band.accumulatorOf(value) && value.getDefiningOp() &&
         band.roleOf(value.getDefiningOp()) == role;
}

View Writer::lanesOf(Value value) {
  if (isPending(value, Role::Strided))
    return lanesOf(Access(value.getDefiningOp()));
  if (!vectors.contains(value)) {
    View temporary = overBand(newTemporary(value.getType(), value.getLoc()));
    computeInto(value, {temporary});
    vectors[value] = temporary;
  }
  return overBand(vectors.at(value));
}

Value Writer::operandOf(Value value) {
  return band.varies(value) ? lanesOf(value).build(builder, value.getLoc())
                            : scalars.lookupOrDefault(value);
}

/// Whether computing `value` would read what `store` writes.
bool Writer::reads(Value value, Operation *store) const {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (!isPending(needed[i], Role::Strided) &&
        !isPending(needed[i], Role::Vector) &&
        !isPending(needed[i], Role::Scalar))
      continue;
    Operation *op = needed[i].getDefiningOp();
    if (Access(op) &&
        mayOverlap(Access(op), Access(store), band.loop(), Iteration::Same))
      return true;
    needed.insert_range(op->getOperands());
  }
  return false;
}

void Writer::emit(VectorKind kind, Value destination, ArrayRef<Value> operands,
                  Location loc) {
  VectorOp{kind, destination, {operands.begin(), operands.end()}}.build(builder,
                                                                        loc);
  double perCycle = kind == VectorKind::Move ? facts.movesPerCycle
                    : kind == VectorKind::Add || kind == VectorKind::Subtract
                        ? facts.addsPerCycle
                        : 1;
  // A short innermost run cannot fill the SIMD lanes.
  perCycle = std::min<double>(perCycle, dimensions.back().strip.capacity);
  cycles += repeats * (facts.startCycles + laneCount() / perCycle);
}

void Writer::computeVectorOp(Operation *op, const Target &target) {
  VectorKind kind = *vectorKindOf(op);
  Location loc = op->getLoc();
  SmallVector<Value, 3> operands(op->getOperands());
  Value scale;
  for (unsigned side : {1, 0}) {
    if (strict || !(kind == VectorKind::Add ||
                    (kind == VectorKind::Subtract && side == 1)))
      continue;
    auto product = operands[side].getDefiningOp<arith::MulFOp>();
    Value addend = operands[1 - side];
    if (!product || !isPending(product, Role::Vector) || !band.varies(addend) ||
        band.varies(product.getLhs()) == band.varies(product.getRhs()))
      continue;
    unsigned factor = band.varies(product.getLhs()) ? 1 : 0;
    scale = operandOf(product->getOperand(factor));
    if (kind == VectorKind::Subtract)
      scale = builder.createOrFold<arith::NegFOp>(loc, scale);
    operands = {addend, product->getOperand(1 - factor)};
    kind = VectorKind::MultiplyAdd;
  }

  // One operand is built up in the target itself, unless the other still needs
  // what the target holds.
  SmallVector<Value, 3> inputs(operands.size());
  for (auto [i, operand] : llvm::enumerate(operands)) {
    bool isComputed =
        isPending(operand, Role::Vector) || isPending(operand, Role::Scalar);
    Value other = operands[operands.size() - 1 - i];
    if (!isComputed || !operand.hasOneUse() ||
        (target.store && other != operand && reads(other, target.store)))
      continue;
    computeInto(operand, target);
    inputs[i] = target.view.build(builder, loc);
    break;
  }
  for (auto [input, operand] : llvm::zip_equal(inputs, operands))
    if (!input)
      input = operandOf(operand);
  if (scale)
    inputs.push_back(scale);
  emit(kind, target.view.build(builder, loc), inputs, loc);
}

void Writer::computeInto(Value value, const Target &target) {
  Location loc = target.store ? target.store->getLoc() : value.getLoc();
  if (isPending(value, Role::Vector))
    return computeVectorOp(value.getDefiningOp(), target);
  if (!band.varies(value) || vectors.contains(value) ||
      isPending(value, Role::Strided))
    return emit(VectorKind::Move, target.view.build(builder, loc),
                operandOf(value), loc);
  DenseSet<Value> seen;
  prepareScalar(value, seen);
  forEachLane(loc, {}, [&](ValueRange) {
    storeInLane(inLane(value), target.view);
    return SmallVector<Value>();
  });
}

/// Runs the vector operations that the scalar computation of `value` needs.
void Writer::prepareScalar(Value value, DenseSet<Value> &seen) {
  if (!seen.insert(value).second)
    return;
  if (isPending(value, Role::Vector))
    lanesOf(value);
  else if (isPending(value, Role::Scalar))
    for (Value operand : value.getDefiningOp()->getOperands())
      prepareScalar(operand, seen);
}

SmallVector<Value> Writer::forEachLane(Location loc, ValueRange carried,
                                       LaneBody body) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  auto counts = llvm::map_to_vector(dimensions, [](const Dimension &dimension) {
    return dimension.strip.count;
  });
  scf::LoopNest nest = scf::buildLoopNest(
      builder, loc, SmallVector<Value>(counts.size(), zero), counts,
      SmallVector<Value>(counts.size(), one), carried,
      [&](OpBuilder &, Location, ValueRange counters, ValueRange states) {
        lane = counters;
        laneValues.clear();
        return body(states);
      });
  double perLane = kBackEdgeCycles;
  for (Operation &op : *nest.loops.back().getBody())
    perLane += isa<memref::ReinterpretCastOp>(op) ? 0 : scalarCyclesOf(&op);
  cycles += repeats * laneCount() * perLane;
  return nest.results;
}

View Writer::laneOf(View view) const {
  for (Value counter : lane)
    view = view.at(0, LinearForm::atom(counter));
  return view;
}

void Writer::storeInLane(Value value, const View &view) {
  Location loc = value.getLoc();
  memref::StoreOp::create(builder, loc, value,
                          laneOf(view).build(builder, loc));
}

Value Writer::inLane(Value value) {
  if (Value known = laneValues.lookupOrNull(value))
    return known;
  Location loc = value.getLoc();
  Value result;
  if (!band.varies(value)) {
    result = scalars.lookupOrDefault(value);
  } else if (isa<BlockArgument>(value)) {
    for (auto [dimension, counter] : llvm::zip_equal(dimensions, lane))
      if (dimension.counter == value)
        result =
            (dimension.strip.first + LinearForm::atom(counter) * dimension.step)
                .build(builder, loc);
  } else if (band.roleOf(value.getDefiningOp()) == Role::Private) {
    View array = vectors.at(value);
    unsigned shared =
        array.rank() - cast<MemRefType>(value.getType()).getRank();
    for (Value counter : ArrayRef(lane).take_front(shared))
      array = array.at(0, LinearForm::atom(counter));
    result = array.build(builder, loc);
  } else if (vectors.contains(value) || isPending(value, Role::Strided)) {
    result = memref::LoadOp::create(builder, loc,
                                    laneOf(lanesOf(value)).build(builder, loc));
  } else {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      inLane(operand);
    result = builder.clone(*op, laneValues)->getResult(0);
  }
  laneValues.map(value, result);
  return result;
}

void Writer::writeScalarOp(Operation *op) {
  SmallVector<Value> inputs = inputsOf(op), before, after;
  DenseSet<Value> seen;
  for (Value input : inputs)
    prepareScalar(input, seen);
  SmallVector<std::pair<Value, View>> outputs;
  for (Value result : op->getResults()) {
    std::optional<unsigned> accumulator = band.accumulatorOf(result);
    if (!accumulator) {
      outputs.push_back(
          {result, overBand(newTemporary(result.getType(), op->getLoc()))});
      continue;
    }
    after.push_back(result);
    before.push_back(*llvm::find_if(inputs, [&](Value input) {
      return band.accumulatorOf(input) == accumulator;
    }));
  }

  auto initial = llvm::map_to_vector(
      before, [&](Value state) { return scalars.lookup(state); });
  scalars.map(after, forEachLane(op->getLoc(), initial, [&](ValueRange states) {
                laneValues.map(before, states);
                for (Value input : inputs)
                  inLane(input);
                builder.clone(*op, laneValues);
                for (auto &[result, view] : outputs)
                  storeInLane(laneValues.lookup(result), view);
                return llvm::map_to_vector(after, [&](Value state) {
                  return laneValues.lookup(state);
                });
              }));
  vectors.insert(outputs.begin(), outputs.end());
}

void Writer::writeSum(Operation *op) {
  Location loc = op->getLoc();
  unsigned state = band.accumulatorOf(op->getOperand(0)) ? 0 : 1;
  Value terms = operandOf(op->getOperand(1 - state));
  Value total = memref::AllocOp::create(
      builder, loc, MemRefType::get({}, op->getResult(0).getType()));
  memref::StoreOp::create(builder, loc, scalars.lookup(op->getOperand(state)),
                          total);
  emit(VectorKind::Sum, total, terms, loc);
  scalars.map(op->getResult(0), memref::LoadOp::create(builder, loc, total));
}

void Writer::writeControl(Operation *op) {
  Operation *copy = builder.cloneWithoutRegions(*op, scalars);
  OpBuilder::InsertionGuard guard(builder);
  auto loop = dyn_cast<scf::ForOp>(op);
  llvm::SaveAndRestore times(
      repeats, repeats * (loop ? std::max<int64_t>(capacityOf(loop), 1) : 1));
  cycles += repeats * kBackEdgeCycles;
  constexpr double kShortVector = 256;
  if (loop && laneCount() < kShortVector)
    copy->setAttr(kUnrollAttr, builder.getUnitAttr());
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block *block = builder.createBlock(&to);
    for (BlockArgument argument : from.getArguments())
      scalars.map(argument,
                  block->addArgument(argument.getType(), argument.getLoc()));
    scf::YieldOp::create(builder, op->getLoc(), writeBlock(from.front()));
  }
}

/// A lazy load must not see a store that came after it.
void Writer::saveLoadsClobberedBy(Operation *writer) {
  SmallVector<Access> stores = accessesIn(writer);
  llvm::erase_if(stores, [](Access access) { return !access.isStore(); });
  if (stores.empty())
    return;
  for (Operation &op :
       llvm::make_range(writer->getBlock()->begin(), writer->getIterator())) {
    if (!isa<memref::LoadOp>(op) || !band.isLazy(&op) ||
        vectors.contains(op.getResult(0)))
      continue;
    Operation *consumer = band.consumerOf(&op);
    bool isReadFirst = band.roleOf(writer) == Role::Strided ||
                       band.roleOf(writer) == Role::Scalar;
    if (consumer->isBeforeInBlock(writer) ||
        (consumer == writer && isReadFirst))
      continue;
    if (llvm::none_of(stores, [&](Access store) {
          return mayOverlap(Access(&op), store, band.loop(), Iteration::Same);
        }))
      continue;
    Value value = op.getResult(0);
    View copy = overBand(newTemporary(value.getType(), op.getLoc()));
    computeInto(value, {copy});
    vectors[value] = copy;
  }
}

void Writer::writeOp(Operation *op) {
  if (band.isLazy(op))
    return;
  saveLoadsClobberedBy(op);
  switch (band.roleOf(op)) {
  case Role::Uniform:
    builder.clone(*op, scalars);
    cycles += repeats * scalarCyclesOf(op);
    return;
  case Role::Index:
    return;
  case Role::Private: {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    vectors[op->getResult(0)] =
        newTemporary(type.getElementType(), op->getLoc(), type.getShape());
    return;
  }
  case Role::Dimension: {
    auto loop = cast<scf::ForOp>(op);
    auto map = [&](Value value) { return scalars.lookupOrDefault(value); };
    Strip strip{linearFormOf(map(loop.getLowerBound())),
                buildCount(builder, op->getLoc(), map(loop.getLowerBound()),
                           map(loop.getUpperBound()),
                           *getConstantIntValue(loop.getStep())),
                capacityOf(loop)};
    return scalars.map(
        loop.getResults(),
        writeDimension(loop, strip,
                       llvm::map_to_vector(loop.getInitArgs(), map)));
  }
  case Role::Control:
    return writeControl(op);
  case Role::Strided:
    return computeInto(op->getOperand(0), {lanesOf(Access(op)), op});
  case Role::Vector:
    lanesOf(op->getResult(0));
    return;
  case Role::Sum:
    return writeSum(op);
  case Role::Scalar:
    return writeScalarOp(op);
  }
}

SmallVector<Value> Writer::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    writeOp(&op);
  return llvm::map_to_vector(
      block.getTerminator()->getOperands(),
      [&](Value value) { return scalars.lookup(value); });
}

SmallVector<Value> Writer::writeDimension(scf::ForOp loop, const Strip &strip,
                                          ValueRange accumulators) {
  Location loc = loop.getLoc();
  // A DSD cannot be empty.
  Value any = builder.createOrFold<arith::CmpIOp>(
      loc, arith::CmpIPredicate::sgt, strip.count,
      arith::ConstantIndexOp::create(builder, loc, 0));
  if (isZeroInteger(any))
    return accumulators;
  dimensions.push_back(
      {loop.getInductionVar(), *getConstantIntValue(loop.getStep()), strip});
  scalars.map(loop.getRegionIterArgs(), accumulators);
  auto guard = scf::IfOp::create(
      builder, loc, any,
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(builder, loc, writeBlock(*loop.getBody()));
      },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(builder, loc, accumulators);
      });
  dimensions.pop_back();
  return guard.getResults();
}

VectorCode stencil::buildVectorCode(OpBuilder &builder, const Band &band,
                                    const Strip &strip, ValueRange accumulators,
                                    const TargetFacts &facts, bool strict) {
  Writer writer(builder, band, facts, strict);
  SmallVector<Value> results =
      writer.writeDimension(band.loop(), strip, accumulators);
  return {results, writer.cycles};
}
