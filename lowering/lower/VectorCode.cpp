// The loops, branches and arrays of a band, in vector form.
#include "lowering/lower/VectorWriter.h"

#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stencil;

Value stencil::buildCount(OpBuilder &builder, Location loc, Value lower,
                          Value upper, int64_t step) {
  Value span = (linearFormOf(upper) - linearFormOf(lower) + (step - 1))
                   .build(builder, loc);
  return builder.createOrFold<arith::DivSIOp>(
      loc, span, arith::ConstantIndexOp::create(builder, loc, step));
}

double VectorWriter::laneCount() const {
  double count = 1;
  for (const Dimension &dimension : dimensions)
    count *= dimension.strip.capacity;
  return count;
}

LinearForm VectorWriter::mapped(const LinearForm &form) const {
  LinearForm result = form.constant;
  for (auto [atom, coefficient] : form.terms)
    result += LinearForm::atom(scalars.lookupOrDefault(atom)) * coefficient;
  return result;
}

View VectorWriter::overBand(View view) const {
  view.strides.resize(dimensions.size(), 0);
  view.sizes = llvm::map_to_vector(dimensions, [](const Dimension &dimension) {
    return getAsOpFoldResult(dimension.strip.count);
  });
  return view;
}

View VectorWriter::newTemporary(Type element, Location loc,
                                ArrayRef<int64_t> shape) {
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

View VectorWriter::lanesOf(Access access) {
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

bool VectorWriter::isPending(Value value, Role role) const {
  return band.varies(value) && !vectors.contains(value) &&
         !band.accumulatorOf(value) && value.getDefiningOp() &&
         band.roleOf(value.getDefiningOp()) == role;
}

View VectorWriter::lanesOf(Value value) {
  if (isPending(value, Role::Strided))
    return lanesOf(Access(value.getDefiningOp()));
  if (!vectors.contains(value)) {
    View temporary = overBand(newTemporary(value.getType(), value.getLoc()));
    computeInto(value, {temporary});
    vectors[value] = temporary;
  }
  return overBand(vectors.at(value));
}

Value VectorWriter::operandOf(Value value) {
  return band.varies(value) ? lanesOf(value).build(builder, value.getLoc())
                            : scalars.lookupOrDefault(value);
}

void VectorWriter::writeControl(Operation *op) {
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
void VectorWriter::saveLoadsClobberedBy(Operation *writer) {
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

void VectorWriter::writeOp(Operation *op) {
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
  case Role::Fold:
    return writeFold(op);
  case Role::Scalar:
    return writeScalarOp(op);
  }
}

SmallVector<Value> VectorWriter::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    writeOp(&op);
  return llvm::map_to_vector(
      block.getTerminator()->getOperands(),
      [&](Value value) { return scalars.lookup(value); });
}

SmallVector<Value> VectorWriter::writeDimension(scf::ForOp loop,
                                                const Strip &strip,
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
  VectorWriter writer(builder, band, facts, strict);
  SmallVector<Value> results =
      writer.writeDimension(band.loop(), strip, accumulators);
  return {results, writer.cycles};
}
