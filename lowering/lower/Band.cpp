#include "lowering/lower/Band.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace stencil;

constexpr unsigned kMaxDimensions = 4;
/// Cerebras's programs write 0x7fff for an endless DSD.
constexpr int64_t kMaxLanes = 0x7ffe;

SmallVector<Value> stencil::inputsOf(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs.takeVector();
}

std::optional<Extremum> Extremum::match(Operation *op) {
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return Extremum{isa<arith::MaxNumFOp>(op),
                    {op->getOperand(0), op->getOperand(1)}};
  auto select = dyn_cast<arith::SelectOp>(op);
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || !test->hasOneUse() || test->getBlock() != op->getBlock())
    return std::nullopt;
  using enum arith::CmpFPredicate;
  std::array<Value, 2> arms{select.getTrueValue(), select.getFalseValue()};
  bool isAbove = llvm::is_contained({OGT, OGE, UGT, UGE}, test.getPredicate());
  bool isBelow = llvm::is_contained({OLT, OLE, ULT, ULE}, test.getPredicate());
  if (!(isAbove || isBelow) ||
      !std::ranges::is_permutation(
          arms, std::array<Value, 2>{test.getLhs(), test.getRhs()}))
    return std::nullopt;
  return Extremum{isAbove == (arms[0] == test.getLhs()), arms};
}

static Interval boundsOf(Value bound) {
  if (auto clip = bound.getDefiningOp<csl_stencil::ClipOp>())
    return {0, int64_t(clip.getTile())};
  return intervalOf(linearFormOf(bound));
}

int64_t stencil::capacityOf(scf::ForOp loop) {
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  int64_t span =
      std::min(boundsOf(upper).max - boundsOf(lower).min,
               intervalOf(linearFormOf(upper) - linearFormOf(lower)).max);
  if (!step || span <= 0 || span > INT32_MAX / 4)
    return 0;
  return llvm::divideCeil(span, *step);
}

/// Whether the number of iterations is known when a PE's code is compiled.
static bool hasFixedCount(scf::ForOp loop) {
  LinearForm span =
      linearFormOf(loop.getUpperBound()) - linearFormOf(loop.getLowerBound());
  return llvm::all_of(span.terms, [](LinearForm::Term term) {
    return isa_and_nonnull<csl_stencil::ClipOp>(term.atom.getDefiningOp());
  });
}

static bool isParallel(scf::ForOp loop) {
  return loop->hasAttr(attr::kParallel) &&
         loop.getInductionVar().getType().isIndex() && capacityOf(loop) > 1 &&
         capacityOf(loop) <= kMaxLanes;
}

std::unique_ptr<Band> Band::analyse(scf::ForOp loop, bool strict) {
  if (!isParallel(loop))
    return nullptr;
  std::unique_ptr<Band> band(
      new Band(cast<scf::ForOp>(OpBuilder(loop).clone(*loop)), strict));
  for (unsigned i = 0; i < loop.getNumResults(); ++i)
    if (!band->traceAccumulator(i))
      return nullptr;
  band->enter(band->root);
  return band;
}

std::optional<unsigned> Band::accumulatorOf(Value value) const {
  auto found = accumulators.find(value);
  return found == accumulators.end() ? std::nullopt
                                     : std::optional(found->second);
}

/// Whether an iteration argument is only ever combined with something, always
/// by the same operation, so that the lanes may take their turns in any order.
bool Band::traceAccumulator(unsigned index) {
  Value start = root.getRegionIterArg(index);
  if (strict && isa<FloatType>(start.getType()))
    return false;
  std::optional<Combiner> combiner;
  SetVector<Value> states;
  states.insert(start);
  for (size_t i = 0; i < states.size(); ++i) {
    Value state = states[i];
    DenseSet<Operation *> takers;
    for (OpOperand &use : state.getUses()) {
      Operation *user = use.getOwner();
      takers.insert(state.getParentBlock()->findAncestorOpInBlock(*user));
      Operation *parent = user->getParentOp();
      if (auto loop = dyn_cast<scf::ForOp>(user);
          loop && loop.getTiedLoopRegionIterArg(&use))
        states.insert(loop.getTiedLoopRegionIterArg(&use));
      else if (isa<scf::YieldOp>(user) && isa<scf::ForOp, scf::IfOp>(parent))
        states.insert(parent->getResult(use.getOperandNumber()));
      else if (combinerOf(user) &&
               combiner.value_or(*combinerOf(user)) == combinerOf(user))
        combiner = combinerOf(user), states.insert(user->getResult(0));
      else
        return false;
    }
    if (takers.size() > 1)
      return false;
  }

  auto isState = [&](Value value) { return states.contains(value); };
  for (Value state : states) {
    Operation *op = state.getDefiningOp();
    if (state == start)
      continue;
    if (!accumulators.insert({state, index}).second)
      return false;
    if (!op)
      continue;
    unsigned result = cast<OpResult>(state).getResultNumber();
    bool valid = op->getNumRegions() > 0 ||
                 llvm::count_if(op->getOperands(), isState) == 1;
    for (Region &region : op->getRegions())
      valid &= isState(region.front().getTerminator()->getOperand(result));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      valid &= isState(loop.getRegionIterArg(result));
    if (!valid)
      return false;
  }
  accumulators[start] = index;
  return accumulatorOf(root.getResult(index)) == index;
}

bool Band::joins(scf::ForOp loop) const {
  int64_t lanes = capacityOf(loop);
  for (scf::ForOp outer : dimensions)
    lanes *= capacityOf(outer);
  return isParallel(loop) && dimensions.size() < kMaxDimensions &&
         lanes <= kMaxLanes && hasFixedCount(loop) &&
         hasFixedCount(dimensions[0]) &&
         llvm::all_of(
             loop.getResults(),
             [&](Value result) { return accumulators.contains(result); });
}

/// Each lane needs its own copy of what an inner loop carries.
void Band::carryInMemory(scf::ForOp &loop) {
  Location loc = loop.getLoc();
  OpBuilder before(loop), after(loop->getNextNode());
  OpBuilder top = OpBuilder::atBlockBegin(loop.getBody());
  Operation *yield = loop.getBody()->getTerminator();
  OpBuilder bottom(yield);
  for (auto [init, argument, yielded, result] :
       llvm::zip_equal(loop.getInitArgsMutable(), loop.getRegionIterArgs(),
                       yield->getOpOperands(), loop.getResults())) {
    if (accumulators.contains(result))
      continue;
    Value slot = memref::AllocaOp::create(
        before, loc, MemRefType::get({}, result.getType()));
    memref::StoreOp::create(before, loc, init.get(), slot);
    memref::StoreOp::create(bottom, loc, yielded.get(), slot);
    argument.replaceAllUsesWith(memref::LoadOp::create(top, loc, slot));
    result.replaceAllUsesWith(memref::LoadOp::create(after, loc, slot));
    // The argument stays, unused, so that the loop need not be rebuilt.
    yielded.set(argument);
    init.set(arith::ConstantOp::create(before, loc,
                                       before.getZeroAttr(result.getType())));
    loop->removeAttr(attr::kParallel);
  }
}

bool Band::isStrided(Operation *op) const {
  Access access(op);
  Value buffer = access.buffer();
  bool isPrivate = varies(buffer);
  if (isPrivate && roleOf(buffer.getDefiningOp()) != Role::Private)
    return false;
  View view = View::of(buffer);
  LinearForm address;
  for (auto [index, stride] : llvm::zip_equal(access.indices(), view.strides))
    address += linearFormOf(index) * stride;
  for (scf::ForOp loop : dimensions) {
    Value counter = loop.getInductionVar();
    int64_t stride =
        address.coefficientOf(counter) * *getConstantIntValue(loop.getStep());
    bool hasOwnCopy = isPrivate && isDefinedIn(buffer, loop);
    if ((access.isStore() && !stride && !hasOwnCopy) ||
        !llvm::isInt<16>(stride) ||
        (!hasFixedCount(loop) &&
         (!llvm::isInt<8>(stride) || (isPrivate && stride))))
      return false;
    address = address.substitute(counter, 0);
  }
  return llvm::none_of(
      address.terms, [&](LinearForm::Term term) { return varies(term.atom); });
}

/// In a scalar loop that runs anyway, an extremum costs less than as a vector.
bool Band::isVectorExtremum(Operation *op) const {
  std::optional<Extremum> extremum = Extremum::match(op);
  return extremum && !strict &&
         llvm::none_of(extremum->operands, [&](Value operand) {
           Operation *source = operand.getDefiningOp();
           return source && !accumulators.contains(operand) &&
                  roleOf(source) == Role::Scalar;
         });
}

Role Band::classify(Operation *op) const {
  auto isVarying = [&](Value value) { return varies(value); };
  if (isa<memref::AllocaOp, memref::AllocOp>(op))
    return Role::Private;
  if (llvm::none_of(inputsOf(op), isVarying) &&
      !hasEffect<MemoryEffects::Write>(op) &&
      (!op->getNumRegions() || wouldOpBeTriviallyDead(op)))
    return Role::Uniform;
  if (Access(op))
    return isStrided(op) ? Role::Strided : Role::Scalar;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (llvm::any_of(loop->getOperands().take_front(3), isVarying) ||
        llvm::any_of(loop.getResultTypes(), llvm::IsaPred<MemRefType>))
      return Role::Scalar;
    return joins(loop) ? Role::Dimension : Role::Control;
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return varies(branch.getCondition()) || branch.getNumResults()
               ? Role::Scalar
               : Role::Control;
  if (op->getNumResults() != 1 || op->getNumRegions())
    return Role::Scalar;
  Value result = op->getResult(0);
  if (accumulators.contains(result))
    return (isa<arith::AddFOp>(op) || isVectorExtremum(op)) &&
                   llvm::all_of(op->getOperands(), isVarying)
               ? Role::Fold
               : Role::Scalar;
  if (vectorKindOf(op) || isVectorExtremum(op))
    return Role::Vector;
  bool ofCounters = llvm::all_of(op->getOperands(), [&](Value operand) {
    return !varies(operand) || isa<BlockArgument>(operand) ||
           roleOf(operand.getDefiningOp()) == Role::Index;
  });
  return ofCounters && !isa<FloatType>(result.getType()) ? Role::Index
                                                         : Role::Scalar;
}

void Band::enter(scf::ForOp dimension) {
  dimensions.push_back(dimension);
  varying.insert_range(dimension.getBody()->getArguments());
  visit(*dimension.getBody());
  dimensions.pop_back();
}

void Band::visit(Block &block) {
  for (Operation *op = &block.front(); op != block.getTerminator();
       op = op->getNextNode()) {
    Role role = classify(op);
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && role == Role::Control) {
      Operation *previous = op->getPrevNode();
      carryInMemory(loop);
      for (Operation *added = previous ? previous->getNextNode()
                                       : &block.front();
           added != op; added = added->getNextNode()) {
        roles[added] = classify(added);
        if (roles[added] == Role::Private)
          varying.insert(added->getResult(0));
      }
      for (Value argument : loop.getRegionIterArgs())
        varying.insert(argument);
    }
    roles[op] = role;
    if (role != Role::Uniform)
      varying.insert_range(op->getResults());
    if (role == Role::Dimension)
      enter(cast<scf::ForOp>(op));
    if (role == Role::Control)
      for (Region &region : op->getRegions())
        if (!region.empty())
          visit(region.front());
  }
  chooseLazyOps(block);
}

/// A strided load is always lazy. Arithmetic is if it has one use, and scalar
/// arithmetic also if all its uses are in one scalar loop.
void Band::chooseLazyOps(Block &block) {
  DenseMap<Operation *, Operation *> scalarLoops;
  for (Operation &op : llvm::reverse(block.without_terminator())) {
    Role role = roleOf(&op);
    if (role == Role::Scalar)
      scalarLoops[&op] = &op;
    if ((role != Role::Strided && role != Role::Vector &&
         role != Role::Scalar) ||
        op.getNumResults() != 1 || op.getNumRegions() ||
        accumulators.contains(op.getResult(0)))
      continue;

    Operation *last = &op;
    SetVector<Operation *> loops;
    for (Operation *user : op.getUsers()) {
      Operation *taker = block.findAncestorOpInBlock(*user);
      loops.insert(scalarLoops.lookup(taker));
      Operation *consumer = consumers.lookup_or(taker, taker);
      last = last->isBeforeInBlock(consumer) ? consumer : last;
    }
    bool inOneLoop = loops.size() == 1 && loops[0];
    bool usedOnce = op.hasOneUse() && op.user_begin()->getBlock() == &block;
    if (role == Role::Scalar && inOneLoop)
      scalarLoops[&op] = loops[0];
    if (role == Role::Strided || usedOnce || inOneLoop || op.use_empty())
      consumers[&op] = last;
  }
}
