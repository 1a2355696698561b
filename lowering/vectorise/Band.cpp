#include "lowering/vectorise/Band.h"

#include "lowering/analysis/Interval.h"
#include "lowering/vectorise/Lanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;
using Part = Band::Part;

int64_t stencil::capacityOf(scf::ForOp loop) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  int64_t span = intervalOf(linearFormOf(loop.getUpperBound()) -
                            linearFormOf(loop.getLowerBound()))
                     .max;
  if (!step || span <= 0 || span > INT32_MAX / 4)
    return 0;
  return llvm::divideCeil(span, *step);
}

static bool hasLanes(scf::ForOp loop) {
  return loop.getInductionVar().getType().isIndex() && capacityOf(loop) > 1 &&
         capacityOf(loop) <= kMaxLanes;
}

static LinearForm addressOf(Access access) {
  LinearForm address;
  for (auto [index, stride] :
       llvm::zip_equal(access.indices(), View::of(access.buffer()).strides))
    address += linearFormOf(index) * stride;
  return address;
}

/// The one store in `loop`, if nothing else there has an effect and only loops
/// stand around it.
static Access soleStoreIn(scf::ForOp loop) {
  Access store;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (op.getNumRegions() == 0 &&
        (isMemoryEffectFree(&op) || isa<memref::LoadOp>(op)))
      continue;
    auto inner = dyn_cast<scf::ForOp>(op);
    if (store || (inner && inner.getNumResults()))
      return Access();
    store = inner ? soleStoreIn(inner) : Access(&op);
    if (!store)
      return Access();
  }
  return store;
}

/// The load of `x` in `x = x + term`, or its like for another combiner.
static Access oldValueOf(Access store) {
  Operation *update = store->getOperand(0).getDefiningOp();
  if (!update || !update->hasOneUse() ||
      update->getBlock() != store->getBlock())
    return Access();
  for (OpOperand &operand : update->getOpOperands()) {
    Access load(operand.get().getDefiningOp());
    if (ruleAppliedTo(operand) && load && load->hasOneUse() &&
        load->getBlock() == store->getBlock() &&
        load.buffer() == store.buffer() && addressOf(load) == addressOf(store))
      return load;
  }
  return Access();
}

std::unique_ptr<Band> Band::analyse(scf::ForOp loop, bool keepsOrder) {
  bool isParallel = loop->hasAttr(attr::kParallel);
  if (!hasLanes(loop) ||
      !(isParallel || (loop.getNumResults() == 0 && soleStoreIn(loop))))
    return nullptr;
  std::unique_ptr<Band> band(
      new Band(cast<scf::ForOp>(OpBuilder(loop).clone(*loop))));
  scf::ForOp root = band->root;
  for (auto [number, start] : llvm::enumerate(root.getRegionIterArgs()))
    if (failed(band->reduced.add(start, number)))
      return nullptr;
  if (!isParallel && !band->takeAsReduction(root))
    return nullptr;
  band->sinkToUsers();
  band->parts[root] = Part::Dimension;
  band->visitLoop(root);
  // No temporary can hold a choice of buffer.
  for (auto [op, part] : band->parts)
    if (part == Part::Statement &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return nullptr;
  return keepsOrder && band->reordersFloats() ? nullptr : std::move(band);
}

/// A value that is computed where it is used need not wait in a temporary.
void Band::sinkToUsers() {
  root.walk([&](Block *block) {
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(llvm::reverse(*block)))) {
      if (op->use_empty() || op->getNumRegions() || op->getNumResults() != 1 ||
          !isMemoryEffectFree(op) || reduced.contains(op->getResult(0)))
        continue;
      Operation *first = block->getTerminator();
      for (Operation *user : op->getUsers())
        if (Operation *own = block->findAncestorOpInBlock(*user);
            own->isBeforeInBlock(first))
          first = own;
      if (first->getNumRegions() == 0)
        op->moveBefore(first);
    }
  });
}

bool Band::carriesOnlyAccumulators(scf::ForOp loop) const {
  return llvm::all_of(loop.getResults(),
                      [&](Value result) { return reduced.contains(result); });
}

/// Each lane needs its own copy of what an inner loop carries.
void Band::carryInMemory(scf::ForOp loop) {
  Location loc = loop.getLoc();
  OpBuilder before(loop), after(loop->getNextNode());
  OpBuilder top = OpBuilder::atBlockBegin(loop.getBody());
  Operation *yield = loop.getBody()->getTerminator();
  OpBuilder bottom(yield);
  for (auto [init, argument, yielded, result] :
       llvm::zip_equal(loop.getInitArgsMutable(), loop.getRegionIterArgs(),
                       yield->getOpOperands(), loop.getResults())) {
    if (reduced.contains(result))
      continue;
    Location own = yielded.get().getLoc();
    Value slot = memref::AllocaOp::create(
        before, own, MemRefType::get({}, result.getType()));
    visit(slot.getDefiningOp());
    visit(memref::StoreOp::create(before, loc, init.get(), slot));
    memref::StoreOp::create(bottom, own, yielded.get(), slot);
    argument.replaceAllUsesWith(memref::LoadOp::create(top, own, slot));
    result.replaceAllUsesWith(memref::LoadOp::create(after, own, slot));
    // The argument stays, unused, so that the loop need not be rebuilt.
    yielded.set(argument);
    loop->removeAttr(attr::kParallel);
  }
}

/// Whether `loop` does nothing but combine terms into the elements of one
/// array, so that it and the loops in it can be dimensions of one op.
bool Band::takeAsReduction(scf::ForOp loop) {
  Access store = soleStoreIn(loop);
  Access old = store ? oldValueOf(store) : Access();
  if (!old || llvm::any_of(loop.getResults(), [&](Value result) {
        return reduced.contains(result);
      }))
    return false;
  SmallVector<scf::ForOp> nest;
  for (Operation *op = store.operation(); op != loop;)
    nest.push_back(cast<scf::ForOp>(op = op->getParentOp()));

  LinearForm address = addressOf(store);
  for (scf::ForOp inner : nest) {
    bool moves = address.coefficientOf(inner.getInductionVar());
    if (!hasLanes(inner) || moves != inner->hasAttr(attr::kParallel) ||
        llvm::any_of(inner->getOperands().take_front(3), [&](Value bound) {
          return varies(bound) || isDefinedIn(bound, loop);
        }))
      return false;
    address = address.substitute(inner.getInductionVar(), 0);
  }
  if (llvm::any_of(address.terms,
                   [&](LinearForm::Term term) {
                     return isDefinedIn(term.atom, loop);
                   }) ||
      isDefinedIn(store.buffer(), loop) || !isStrided(store, dimensions))
    return false;

  bool readsAlongLoop = false;
  for (Access load : accessesIn(loop)) {
    if (load.isStore() || load.operation() == old.operation())
      continue;
    if (stencil::mayOverlap(load, store, loop, Iteration::Any))
      return false;
    readsAlongLoop |=
        addressOf(load).coefficientOf(loop.getInductionVar()) != 0;
  }
  if (!readsAlongLoop)
    return false;
  updates.insert(old.operation());
  updates.insert(store.operation());
  for (scf::ForOp inner : nest)
    parts[inner] = Part::Dimension;
  return true;
}

bool Band::isStrided(Access access, ArrayRef<scf::ForOp> loops) const {
  Value buffer = access.buffer();
  bool isPrivate = varies(buffer);
  if (isPrivate && partOf(buffer.getDefiningOp()) != Part::Private)
    return false;
  LinearForm address = addressOf(access);
  for (scf::ForOp loop : loops) {
    Value counter = loop.getInductionVar();
    bool hasOwnCopy = isPrivate && isDefinedIn(buffer, loop);
    if (access.isStore() && !address.coefficientOf(counter) && !hasOwnCopy)
      return false;
    address = address.substitute(counter, 0);
  }
  return llvm::none_of(
      address.terms, [&](LinearForm::Term term) { return varies(term.atom); });
}

Part Band::classify(Operation *op) const {
  auto isVarying = [&](Value value) { return varies(value); };
  if (isa<memref::AllocaOp, memref::AllocOp>(op))
    return Part::Private;
  if (updates.contains(op))
    return Part::Strided;
  if (llvm::none_of(inputsOf(op), isVarying) &&
      !hasEffect<MemoryEffects::Write>(op) &&
      (!op->getNumRegions() || wouldOpBeTriviallyDead(op)))
    return Part::Uniform;
  if (Access access{op})
    return isStrided(access, dimensions) ? Part::Strided : Part::Statement;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (llvm::any_of(loop->getOperands().take_front(3), isVarying) ||
        llvm::any_of(loop.getResultTypes(), llvm::IsaPred<MemRefType>))
      return Part::Statement;
    return loop->hasAttr(attr::kParallel) && hasLanes(loop) &&
                   carriesOnlyAccumulators(loop)
               ? Part::Dimension
               : Part::Control;
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return varies(branch.getCondition()) || branch.getNumResults()
               ? Part::Statement
               : Part::Control;
  if (op->getNumResults() != 1 || op->getNumRegions() ||
      reduced.contains(op->getResult(0)) ||
      isa<FloatType>(op->getResult(0).getType()))
    return Part::Statement;
  bool ofCounters = llvm::all_of(op->getOperands(), [&](Value operand) {
    return !varies(operand) || isa<BlockArgument>(operand) ||
           partOf(operand.getDefiningOp()) == Part::Index;
  });
  return ofCounters ? Part::Index : Part::Statement;
}

void Band::visitLoop(scf::ForOp loop) {
  if (partOf(loop) == Part::Control) {
    carryInMemory(loop);
    takeAsReduction(loop);
  }
  varying.insert_range(loop.getRegionIterArgs());
  if (partOf(loop) == Part::Control)
    return visit(*loop.getBody());
  varying.insert(loop.getInductionVar());
  dimensions.push_back(loop);
  visit(*loop.getBody());
  dimensions.pop_back();
}

void Band::visit(Operation *op) {
  // The loops of a reduction have their part already.
  if (!parts.contains(op))
    parts[op] = classify(op);
  Part part = partOf(op);
  if (part != Part::Uniform)
    varying.insert_range(op->getResults());
  if (part != Part::Dimension && part != Part::Control)
    return;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitLoop(loop);
  for (Region &region : op->getRegions())
    if (!region.empty())
      visit(region.front());
}

void Band::visit(Block &block) {
  for (Operation *op = &block.front(); op != block.getTerminator();
       op = op->getNextNode())
    visit(op);
}

/// The order stays only if one statement makes all of an accumulator's updates,
/// with nothing but dimensions around it.
bool Band::reordersFloats() {
  DenseSet<unsigned> updated;
  for (auto [op, part] : parts)
    for (Value result : op->getResults())
      if (isa<FloatType>(result.getType()) && reduced.contains(result) &&
          part != Part::Dimension &&
          (part == Part::Control ||
           !updated.insert(reduced.numberOf(result)).second))
        return true;
  return false;
}
