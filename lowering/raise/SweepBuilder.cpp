#include "lowering/raise/SweepBuilder.h"

#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Levels.h"
#include "lowering/raise/Carried.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

namespace {
class SweepBuilder {
public:
  SweepBuilder(Operation *root, const Step &step)
      : root(root), step(step), builder(root), loc(root->getLoc()) {
    for (const SweepPart &part : step.parts)
      llvm::append_range(all, part);
  }

  SweepOp run();

private:
  /// An element that the sweep reduces into.
  struct Target {
    ReduceOp first;
    SmallVector<Value> indices;
  };

  void findTargets();
  SweepOp createSweep();
  LinearForm mapped(const LinearForm &form) const;
  LinearForm mapped(Value value) const { return mapped(linearFormOf(value)); }
  LinearForm coordinate(unsigned dim) {
    return LinearForm::atom(sweep.getCoordinate(dim));
  }
  SmallVector<unsigned> accumulatorsIn(Operation *op) const;
  SmallVector<Value> currentValuesOf(ArrayRef<unsigned> numbers) const;
  void update(ArrayRef<unsigned> numbers, ValueRange values);

  void guard(ValueRange conditions, Operation *source,
             function_ref<void()> body);

  void copy(const SweepPart &part);
  void copy(Operation *op);
  void copy(Block &block);
  void copySink(const Statement &statement);
  void copyOneTrip(scf::ForOp loop, const LinearForm &form,
                   const LinearForm &value);
  bool hasIndependentTrips(scf::ForOp loop) const;
  void copyLoop(scf::ForOp loop);
  void copyLocalLoop(scf::ForOp loop);
  void copyBranch(scf::IfOp branch);
  void copyWhile(scf::WhileOp loop);

  Operation *root;
  const Step &step;
  SweepPart all;
  /// Those of the part that is being copied, and what they need.
  ArrayRef<const Statement *> statements;
  Slice slice;
  OpBuilder builder;
  Location loc;
  IRMapping mapping;
  SweepOp sweep;
  SmallVector<Target> targets;
  llvm::MapVector<Operation *, unsigned> targetOf;
  SmallVector<Value> accumulators;
};
} // namespace

/// A contribution whose element varies gets a sweep for each element.
void SweepBuilder::findTargets() {
  for (const Statement *statement : all) {
    auto contribution = dyn_cast<ReduceOp>(statement->sink);
    if (!contribution)
      continue;
    auto *same = llvm::find_if(targets, [&](Target &target) {
      return target.first.getMemref() == contribution.getMemref();
    });
    targetOf[contribution] = same - targets.begin();
    if (same != targets.end())
      continue;
    Target &target =
        targets.emplace_back(Target{contribution, contribution.getIndices()});
    for (auto [index, extent] : llvm::zip(
             target.indices, contribution.getMemref().getType().getShape())) {
      if (!isDefinedIn(index, root)) {
        // The element is now read even if no point contributes.
        if (!isWithin(linearFormOf(index), {0, extent - 1}, root))
          index = arith::MinUIOp::create(
              builder, loc, index, LinearForm(extent - 1).build(builder, loc));
        continue;
      }
      OpBuilder::InsertPoint inside;
      buildLoops(builder, loc,
                 rangeOf(index, contribution).intersect({0, extent - 1}),
                 [&](ValueRange at) {
                   index = at.front();
                   inside = builder.saveInsertionPoint();
                 });
      builder.restoreInsertionPoint(inside);
    }
  }
}

SweepOp SweepBuilder::createSweep() {
  SmallVector<int64_t> lower, upper;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    Interval range = Interval::empty();
    for (const Statement *statement : all)
      range = range.hull(statement->owners[dim].range);
    bool isEverywhere = !all.front()->owners[dim].coordinate;
    lower.push_back(isEverywhere ? SweepOp::kEverywhere : range.min);
    upper.push_back(isEverywhere ? SweepOp::kEverywhere : range.max + 1);
  }
  SmallVector<Value> inits;
  SmallVector<Combiner> combiners;
  for (auto &[first, indices] : targets) {
    inits.push_back(
        memref::LoadOp::create(builder, loc, first.getMemref(), indices));
    combiners.push_back(first.getCombiner());
  }
  auto created = SweepOp::create(builder, loc, lower, upper, inits, combiners);
  const Owners &owners = all.front()->owners;
  setScale(created, {owners[0].scale, owners[1].scale});
  // A coordinate is printed under the name of the counter that it replaces.
  for (const Statement *statement : llvm::reverse(all))
    for (auto [dim, owner] : llvm::enumerate(statement->owners))
      if (owner.driver)
        created.getCoordinate(dim).setLoc(owner.driver->getLoc());
  if (step.order)
    step.order->attachTo(created);
  for (auto [target, old, result] :
       llvm::zip(targets, inits, created.getResults()))
    storeReduced(builder, target.first, old, result, target.indices);
  return created;
}

LinearForm SweepBuilder::mapped(const LinearForm &form) const {
  LinearForm result = form.constant;
  for (auto [atom, coefficient] : form.terms)
    result += linearFormOf(mapping.lookupOrDefault(atom)) * coefficient;
  return result;
}

SmallVector<unsigned> SweepBuilder::accumulatorsIn(Operation *op) const {
  SmallVector<unsigned> numbers;
  for (auto [contribution, number] : targetOf)
    if (op->isAncestor(contribution) && !llvm::is_contained(numbers, number))
      numbers.push_back(number);
  return numbers;
}

SmallVector<Value>
SweepBuilder::currentValuesOf(ArrayRef<unsigned> numbers) const {
  return llvm::map_to_vector(
      numbers, [&](unsigned number) { return accumulators[number]; });
}

/// Takes the accumulators from the end of `values`.
void SweepBuilder::update(ArrayRef<unsigned> numbers, ValueRange values) {
  for (auto [number, value] :
       llvm::zip(numbers, values.take_back(numbers.size())))
    accumulators[number] = value;
}

/// Runs `body`, which copies `source`, only where all `conditions` hold.
void SweepBuilder::guard(ValueRange conditions, Operation *source,
                         function_ref<void()> body) {
  if (conditions.empty())
    return body();
  SmallVector<unsigned> numbers = accumulatorsIn(source);
  SmallVector<Value> before = currentValuesOf(numbers);
  auto branch = scf::IfOp::create(builder, loc, ValueRange(before).getTypes(),
                                  buildAll(builder, loc, conditions),
                                  /*addThenBlock=*/true,
                                  /*addElseBlock=*/!numbers.empty());
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  body();
  scf::YieldOp::create(builder, loc, currentValuesOf(numbers));
  if (!numbers.empty()) {
    builder.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(builder, loc, before);
  }
  update(numbers, branch.getResults());
}

void SweepBuilder::copySink(const Statement &statement) {
  SmallVector<Value> conditions;
  for (auto [dim, owner] : llvm::enumerate(statement.owners))
    if (owner.coordinate && !owner.driver &&
        !statement.isGuardedEarly(dim, root))
      requireEqual(builder, loc, conditions, mapped(*owner.coordinate),
                   coordinate(dim));

  Operation *sink = statement.sink;
  if (auto contribution = dyn_cast<ReduceOp>(sink)) {
    unsigned number = targetOf[sink];
    for (auto [index, wanted] :
         llvm::zip(contribution.getIndices(), targets[number].indices))
      if (isDefinedIn(index, root))
        requireEqual(builder, loc, conditions, mapped(index),
                     linearFormOf(wanted));
    return guard(conditions, sink, [&] {
      accumulators[number] =
          buildCombination(builder, sink->getLoc(), contribution.getCombiner(),
                           accumulators[number],
                           mapping.lookupOrDefault(contribution.getValue()));
    });
  }
  guard(conditions, sink, [&] {
    Access store(builder.clone(*sink, mapping));
    OpBuilder before(store.operation());
    GridAttr grid = gridOf(store.type());
    for (auto [dim, axis] : llvm::enumerate(grid.getAxes()))
      if (axis != kReplicated)
        store.setIndex(axis, (coordinate(dim) - grid.getOrigin()[dim])
                                 .build(before, sink->getLoc()));
  });
}

/// Copies the one trip of `loop`, if any, in which `form` has `value`.
void SweepBuilder::copyOneTrip(scf::ForOp loop, const LinearForm &form,
                               const LinearForm &value) {
  SmallVector<Value> conditions;
  auto divide = [&](const LinearForm &dividend, int64_t divisor) {
    if (std::abs(divisor) == 1)
      return dividend * divisor;
    Value left = (divisor < 0 ? dividend * -1 : dividend).build(builder, loc);
    Value right = LinearForm(std::abs(divisor)).build(builder, loc);
    requireEqual(
        builder, loc, conditions,
        linearFormOf(builder.createOrFold<arith::RemSIOp>(loc, left, right)),
        0);
    return linearFormOf(builder.createOrFold<arith::DivSIOp>(loc, left, right));
  };
  Value counter = loop.getInductionVar();
  LinearForm trip = divide(value - mapped(form.substitute(counter, 0)),
                           form.coefficientOf(counter));
  mapping.map(counter, trip.build(builder, loc));
  LinearForm lower = mapped(loop.getLowerBound());
  requireAtLeast(builder, loc, conditions, trip, lower);
  requireAtLeast(builder, loc, conditions, mapped(loop.getUpperBound()) - 1,
                 trip);
  divide(trip - lower, linearFormOf(loop.getStep()).constant);

  // A diagonal fixes the other coordinate as well.
  const Statement &statement =
      **llvm::find_if(statements, [&](const Statement *candidate) {
        return loop->isAncestor(candidate->sink);
      });
  for (auto [dim, owner] : llvm::enumerate(statement.owners))
    if (owner.coordinate && !owner.driver && statement.isDrivenBy(loop) &&
        owner.coordinate->coefficientOf(counter) &&
        statement.isGuardedEarly(dim, root))
      requireEqual(builder, loc, conditions, mapped(*owner.coordinate),
                   coordinate(dim));
  guard(conditions, loop, [&] { copy(*loop.getBody()); });
}

/// Whether the trips of `loop` matter only through the sinks in them.
bool SweepBuilder::hasIndependentTrips(scf::ForOp loop) const {
  return llvm::none_of(
             loop.getRegionIterArgs(),
             [&](Value argument) { return slice.values.contains(argument); }) &&
         llvm::none_of(accessesIn(loop), [&](Access access) {
           return access.isStore() && slice.ops.contains(access.operation()) &&
                  isPrivate(access.buffer(), root) &&
                  !isDefinedIn(access.buffer(), loop);
         });
}

void SweepBuilder::copyLoop(scf::ForOp loop) {
  for (const Statement *statement : statements)
    for (auto [dim, owner] : llvm::enumerate(statement->owners))
      if (owner.driver == loop)
        return copyOneTrip(loop, *owner.coordinate, coordinate(dim));

  // A statement that needs only one trip is spared the others.
  Operation *sink = statements.front()->sink;
  if (statements.size() == 1 && loop->isAncestor(sink) &&
      hasIndependentTrips(loop)) {
    LinearForm counter = LinearForm::atom(loop.getInductionVar());
    if (Interval trips = rangeOf(counter, sink); trips.isConstant())
      return copyOneTrip(loop, counter, trips.min);
    if (auto contribution = dyn_cast<ReduceOp>(sink))
      for (auto [index, wanted] :
           llvm::zip(contribution.getIndices(), targets.front().indices))
        if ((linearFormOf(index) - counter).isConstant())
          return copyOneTrip(loop, linearFormOf(index), linearFormOf(wanted));
  }
  copyLocalLoop(loop);
}

void SweepBuilder::copyLocalLoop(scf::ForOp loop) {
  SmallVector<BlockArgument> carried =
      llvm::filter_to_vector(loop.getRegionIterArgs(), [&](Value argument) {
        return slice.values.contains(argument);
      });
  SmallVector<unsigned> numbers = accumulatorsIn(loop);
  SmallVector<Value> inits;
  for (BlockArgument argument : carried)
    inits.push_back(
        mapping.lookupOrDefault(loop.getTiedLoopInit(argument)->get()));
  llvm::append_range(inits, currentValuesOf(numbers));

  auto created = scf::ForOp::create(
      builder, loop.getLoc(), mapping.lookupOrDefault(loop.getLowerBound()),
      mapping.lookupOrDefault(loop.getUpperBound()),
      mapping.lookupOrDefault(loop.getStep()), inits,
      [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPointToStart(created.getBody());
  mapping.map(loop.getInductionVar(), created.getInductionVar());
  mapping.map(carried, created.getRegionIterArgs());
  update(numbers, created.getRegionIterArgs());
  copy(*loop.getBody());

  SmallVector<Value> yielded;
  for (auto [argument, result] : llvm::zip(carried, created.getResults())) {
    yielded.push_back(
        mapping.lookupOrDefault(loop.getTiedLoopYieldedValue(argument)->get()));
    mapping.map(loop.getTiedLoopResult(argument), result);
  }
  llvm::append_range(yielded, currentValuesOf(numbers));
  scf::YieldOp::create(builder, loop.getLoc(), yielded);
  update(numbers, created.getResults());
}

void SweepBuilder::copyBranch(scf::IfOp branch) {
  SmallVector<OpResult> results =
      llvm::filter_to_vector(branch->getOpResults(), [&](Value result) {
        return slice.values.contains(result);
      });
  SmallVector<unsigned> numbers = accumulatorsIn(branch);
  SmallVector<Value> before = currentValuesOf(numbers);
  SmallVector<Type> types = llvm::map_to_vector(
      results, [](OpResult result) { return result.getType(); });
  llvm::append_range(types, ValueRange(before).getTypes());

  auto created =
      scf::IfOp::create(builder, branch.getLoc(), types,
                        mapping.lookupOrDefault(branch.getCondition()),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard restore(builder);
  for (auto [from, to] :
       llvm::zip(branch->getRegions(), created->getRegions())) {
    builder.setInsertionPointToStart(&to.front());
    update(numbers, before);
    if (!from.empty())
      copy(from.front());
    SmallVector<Value> yielded;
    for (OpResult result : results)
      yielded.push_back(mapping.lookupOrDefault(
          from.front().getTerminator()->getOperand(result.getResultNumber())));
    llvm::append_range(yielded, currentValuesOf(numbers));
    scf::YieldOp::create(builder, branch.getLoc(), yielded);
  }
  mapping.map(results, created.getResults());
  update(numbers, created.getResults());
}

void SweepBuilder::copyWhile(scf::WhileOp loop) {
  Operation *created = builder.cloneWithoutRegions(*loop, mapping);
  OpBuilder::InsertionGuard restore(builder);
  for (auto [from, to] : llvm::zip(loop->getRegions(), created->getRegions())) {
    builder.createBlock(&to);
    for (BlockArgument argument : from.getArguments())
      mapping.map(argument,
                  to.addArgument(argument.getType(), argument.getLoc()));
    copy(from.front());
    builder.clone(*from.front().getTerminator(), mapping);
  }
}

void SweepBuilder::copy(Block &block) {
  for (Operation &op : block.without_terminator())
    if (slice.ops.contains(&op))
      copy(&op);
}

void SweepBuilder::copy(Operation *op) {
  for (const Statement *statement : statements)
    if (statement->sink == op)
      return copySink(*statement);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    copyLoop(loop);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    copyBranch(branch);
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    copyWhile(loop);
  else if (auto contribution = dyn_cast<ReduceOp>(builder.clone(*op, mapping)))
    expandContribution(contribution);
}

void SweepBuilder::copy(const SweepPart &part) {
  statements = part;
  mapping.clear();
  // Snapshots have changed the nest since the statements were found.
  slice = {};
  for (const Statement *statement : statements)
    addToSlice(slice, statement->sink, root);

  SmallVector<Value> conditions;
  for (auto [dim, owner] : llvm::enumerate(statements.front()->owners))
    if (owner.coordinate && isInvariantIn(*owner.coordinate, root))
      requireEqual(builder, loc, conditions, coordinate(dim),
                   *owner.coordinate);
  guard(conditions, root, [&] { copy(root); });
}

SweepOp SweepBuilder::run() {
  findTargets();
  sweep = createSweep();
  accumulators.assign(sweep.getAccumulators().begin(),
                      sweep.getAccumulators().end());
  Operation *yield = sweep.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  for (const SweepPart &part : step.parts)
    copy(part);
  yield->setOperands(accumulators);
  return sweep;
}

SweepOp stencil::buildSweep(Operation *root, const Step &step) {
  // Mark the loads only while they are copied into this sweep. In any other
  // sweep they are ordinary loads.
  for (Access load : step.freshLoads)
    load->setAttr(attr::kFresh, UnitAttr::get(root->getContext()));
  SweepOp sweep = SweepBuilder(root, step).run();
  for (Access load : step.freshLoads)
    load->removeAttr(attr::kFresh);
  return sweep;
}
