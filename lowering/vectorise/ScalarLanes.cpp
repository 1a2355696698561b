// Ops that run lane by lane, for what no DSD operation computes.
#include "lowering/vectorise/VectorWriter.h"

using namespace mlir;
using namespace stencil;
using Form = Payload::Form;

/// Runs the vector operations that the scalar computation of `value` needs.
void VectorWriter::prepareScalar(Value value, DenseSet<Value> &seen) {
  if (!seen.insert(value).second)
    return;
  if (isPending(value, Form::Vector))
    lanesOf(value);
  else if (isPending(value, Form::Scalar))
    for (Value operand : value.getDefiningOp()->getOperands())
      prepareScalar(operand, seen);
}

Value VectorWriter::inLane(Value value, GenericBuilder &generic) {
  if (Value known = laneValues.lookupOrNull(value))
    return known;
  Value result;
  if (!payload.varies(value)) {
    result = scalars.lookupOrDefault(value);
  } else if (vectors.contains(value)) {
    result = generic.read(vectors.at(value), value.getLoc());
    if (result.getType() != value.getType())
      result = arith::ExtSIOp::create(generic.payload(), value.getLoc(),
                                      value.getType(), result);
  } else {
    Operation *source = value.getDefiningOp();
    for (Value operand : source->getOperands())
      inLane(operand, generic);
    result = generic.payload().clone(*source, laneValues)->getResult(0);
  }
  laneValues.map(value, result);
  return result;
}

void VectorWriter::finishByLane(GenericBuilder &generic, Location loc) {
  generic.finish(builder, loc)->setAttr(kByLaneAttr, builder.getUnitAttr());
  laneValues.clear();
}

void VectorWriter::computeByLane(Value value, const Target &target) {
  GenericBuilder generic(builder.getContext(), op.dimensions);
  generic.write(target.view, inLane(value, generic), target.loc);
  finishByLane(generic, value.getLoc());
}

void VectorWriter::writeScalarOp(Operation *inner) {
  Location loc = inner->getLoc();
  const Accumulators &accumulators = payload.accumulators();
  SmallVector<Value> inputs = inputsOf(inner);
  DenseSet<Value> seen;
  for (Value input : inputs)
    prepareScalar(input, seen);

  GenericBuilder generic(builder.getContext(), op.dimensions);
  DenseMap<unsigned, View> totals;
  for (Value input : inputs) {
    if (!accumulators.contains(input))
      continue;
    View total = allocateTotal(builder, loc, scalars.lookup(input));
    totals[accumulators.numberOf(input)] = total;
    laneValues.map(input, generic.update(total, loc));
  }
  for (Value input : inputs)
    inLane(input, generic);
  generic.payload().clone(*inner, laneValues);
  for (Value result : inner->getResults()) {
    if (accumulators.contains(result)) {
      generic.write(totals.at(accumulators.numberOf(result)),
                    laneValues.lookup(result), loc);
    } else if (!result.use_empty()) {
      Target target = placeFor(result);
      generic.write(target.view, laneValues.lookup(result), target.loc);
      vectors[result] = target.view;
    }
  }
  finishByLane(generic, loc);
  for (Value result : inner->getResults())
    if (accumulators.contains(result))
      scalars.map(result, memref::LoadOp::create(
                              builder, loc,
                              totals.at(accumulators.numberOf(result)).base));
}
