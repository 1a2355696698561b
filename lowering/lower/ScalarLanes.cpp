// Loops over the lanes of a band, for what no DSD operation computes.
#include "lowering/lower/VectorWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

/// Runs the vector operations that the scalar computation of `value` needs.
void VectorWriter::prepareScalar(Value value, DenseSet<Value> &seen) {
  if (!seen.insert(value).second)
    return;
  if (isPending(value, Role::Vector))
    lanesOf(value);
  else if (isPending(value, Role::Scalar))
    for (Value operand : value.getDefiningOp()->getOperands())
      prepareScalar(operand, seen);
}

SmallVector<Value> VectorWriter::forEachLane(Location loc, ValueRange carried,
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
  for (auto [loop, dimension] : llvm::zip_equal(nest.loops, dimensions))
    loop.getInductionVar().setLoc(
        dimension.counter.getParentBlock()->getParentOp()->getLoc());
  double perLane = kBackEdgeCycles;
  for (Operation &op : *nest.loops.back().getBody())
    perLane += isa<memref::ReinterpretCastOp>(op) ? 0 : scalarCyclesOf(&op);
  cycles += repeats * laneCount() * perLane;
  return nest.results;
}

View VectorWriter::laneOf(View view) const {
  for (Value counter : lane)
    view = view.at(0, LinearForm::atom(counter));
  return view;
}

void VectorWriter::storeInLane(Value value, const View &view) {
  Location loc = value.getLoc();
  memref::StoreOp::create(builder, loc, value,
                          laneOf(view).build(builder, loc));
}

Value VectorWriter::inLane(Value value) {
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

void VectorWriter::computeByLane(Value value, const View &view) {
  forEachLane(value.getLoc(), {}, [&](ValueRange) {
    storeInLane(inLane(value), view);
    return SmallVector<Value>();
  });
}

void VectorWriter::writeScalarOp(Operation *op) {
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
