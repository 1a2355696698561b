#include "lowering/normalise/LoopEdits.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;
using enum arith::CmpIPredicate;

Value IndexBuilder::number(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value IndexBuilder::truth(bool value) {
  return arith::ConstantOp::create(*this, getBoolAttr(value));
}

Value IndexBuilder::convert(Value value, Type type) {
  return value.getType() == type
             ? value
             : createOrFold<arith::IndexCastOp>(type, value);
}

Value IndexBuilder::clamp(Value value, Interval range) {
  value = arith::MaxSIOp::create(*this, value, number(range.min));
  return arith::MinSIOp::create(*this, value, number(range.max));
}

Value IndexBuilder::stepsWithin(Value distance, Value step) {
  distance = createOrFold<arith::MaxSIOp>(distance, number(0));
  Value slack = createOrFold<arith::SubIOp>(step, number(1));
  return createOrFold<arith::DivUIOp>(
      createOrFold<arith::AddIOp>(distance, slack), step);
}

Value IndexBuilder::tripCount(scf::ForOp loop) {
  // The source never ends with a step below 1, unless it never starts.
  return stepsWithin(build(linearFormOf(loop.getUpperBound()) -
                           linearFormOf(loop.getLowerBound())),
                     createOrFold<arith::MaxSIOp>(loop.getStep(), number(1)));
}

SmallVector<scf::ForOp> stencil::loopsIn(Operation *root) {
  SmallVector<scf::ForOp> loops;
  root->walk([&](scf::ForOp loop) { loops.push_back(loop); });
  return loops;
}

Value stencil::recount(scf::ForOp loop, Value trips, Value start, Value step) {
  IndexBuilder builder(loop);
  loop.setLowerBound(builder.number(0));
  loop.setUpperBound(trips);
  loop.setStep(builder.number(1));
  builder.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar();
  auto distance = arith::MulIOp::create(builder, counter, step);
  Value old = arith::AddIOp::create(builder, start, distance);
  counter.replaceAllUsesExcept(old, distance);
  return old;
}

void stencil::makeUnitStep(scf::ForOp loop) {
  recount(loop, IndexBuilder(loop).tripCount(loop), loop.getLowerBound(),
          loop.getStep());
}

void stencil::guardBody(scf::ForOp loop, Value condition) {
  IndexBuilder builder(loop);
  builder.setInsertionPointAfterValue(condition);
  auto guard = scf::IfOp::create(builder, loop.getResultTypes(), condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  Block *body = loop.getBody();
  guard.thenBlock()->getOperations().splice(
      guard.thenBlock()->end(), body->getOperations(),
      std::next(guard->getIterator()), body->end());
  builder.setInsertionPointToEnd(guard.elseBlock());
  scf::YieldOp::create(builder, loop.getRegionIterArgs());
  builder.setInsertionPointToEnd(body);
  scf::YieldOp::create(builder, guard.getResults());
}

SmallVector<Value> stencil::runCopy(OpBuilder &builder, Block *block,
                                    ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block->getArguments(), arguments);
  for (Operation &op : block->without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(
      block->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

void stencil::inlineBody(scf::ForOp loop, Value counter) {
  IRRewriter rewriter(loop);
  Operation *yield = loop.getBody()->getTerminator();
  SmallVector<Value> arguments{counter};
  llvm::append_range(arguments, loop.getInitArgs());
  rewriter.inlineBlockBefore(loop.getBody(), loop, arguments);
  rewriter.replaceOp(loop, yield->getOperands());
  rewriter.eraseOp(yield);
}

void stencil::splitIntoRows(scf::ForOp loop, int64_t length, int64_t phase) {
  int64_t trips = *constantTripCount(loop), step = *constantOf(loop.getStep());
  int64_t skipped = llvm::mod(-phase, length);
  int64_t rowCount = llvm::divideCeilSigned(trips + skipped, length);

  IndexBuilder builder(loop);
  Value zero = builder.number(0), one = builder.number(1),
        end = builder.number(rowCount);
  auto rows =
      scf::ForOp::create(builder, zero, end, one, loop.getInitArgs(),
                         [](OpBuilder &, Location, Value, ValueRange) {});
  loop->replaceAllUsesWith(rows);
  loop->moveBefore(rows.getBody(), rows.getBody()->end());
  loop.getInitArgsMutable().assign(rows.getRegionIterArgs());
  builder.setInsertionPointAfter(loop);
  scf::YieldOp::create(builder, loop.getResults());

  builder.setInsertionPoint(loop);
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  LinearForm row = LinearForm::atom(rows.getInductionVar());
  Value start =
      builder.build((row * length - skipped) * step + linearFormOf(lower));
  Value counter = recount(loop, builder.number(length), start, loop.getStep());
  if (rowCount * length == trips)
    return;
  builder.setInsertionPointAfterValue(counter);
  Value hasBegun = builder.compare(sge, counter, lower);
  guardBody(loop, arith::AndIOp::create(builder, hasBegun,
                                        builder.compare(slt, counter, upper)));
}

std::optional<LinearForm> stencil::distanceFrom(Value base, Value value,
                                                Operation *loop) {
  if (value == base)
    return LinearForm();
  if (!isDefinedIn(value, loop))
    return std::nullopt;
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
    Value rest = op->getOperand(0), amount = op->getOperand(1);
    if (isa<arith::AddIOp>(op) && !isHoistable(amount, loop))
      std::swap(rest, amount);
    if (!isHoistable(amount, loop))
      return std::nullopt;
    std::optional<LinearForm> distance = distanceFrom(base, rest, loop);
    if (distance)
      *distance += linearFormOf(amount) * (isa<arith::AddIOp>(op) ? 1 : -1);
    return distance;
  }
  SmallVector<Value, 2> sources = sourcesOf(value);
  if (!op && sources.size() == 1 &&
      value.getParentBlock()->getParentOp() == loop)
    return distanceFrom(base, sources[0], loop);
  if (!isa_and_nonnull<scf::IfOp, arith::SelectOp>(op))
    return std::nullopt;
  std::optional<LinearForm> distance = distanceFrom(base, sources[0], loop);
  return distance && distance == distanceFrom(base, sources[1], loop)
             ? distance
             : std::nullopt;
}
