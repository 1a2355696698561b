#include "lowering/raise/SharedValues.h"

#include "lowering/analysis/ElementUpdate.h"
#include "lowering/analysis/Slices.h"
#include "lowering/raise/Statement.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// The ops that a store may repeat before a temporary grid is cheaper.
constexpr int64_t kMostRepeatedOps = 24;

using Coordinates = std::array<std::optional<LinearForm>, kGridRank>;

/// Stores `value` to a new array with an element for each iteration, and gives
/// a load of it; null if the iterations have no bounds.
static Value stage(Value value, Access store) {
  Operation *definition = value.getDefiningOp();
  SmallVector<scf::ForOp> loops =
      loopsAround(definition, definition->getParentOfType<func::FuncOp>());
  PointAxes points(loops, MemRefType::get({}, value.getType()));
  if (points.loops.empty())
    return nullptr;

  SmallVector<int64_t> shape;
  SmallVector<LinearForm> locals;
  for (scf::ForOp loop : loops) {
    if (llvm::is_contained(points.loops, loop) ||
        !(points.loops.front()->isAncestor(loop) || runsAlongLocalAxis(loop)))
      continue;
    LinearForm counter = LinearForm::atom(loop.getInductionVar());
    Interval range = intervalOf(counter);
    if (!range.isBounded())
      return nullptr;
    shape.push_back(range.size());
    locals.push_back(counter - range.min);
  }

  Location loc = store->getLoc();
  Value array = createTemporary(
      definition, points.expand(MemRefType::get(shape, value.getType())),
      arrayNameOf(store.buffer()) + "_staged");
  OpBuilder builder(definition->getNextNode());
  SmallVector<Value> indices = points.build(builder, loc);
  for (const LinearForm &local : locals)
    indices.push_back(local.build(builder, loc));
  memref::StoreOp::create(builder, loc, value, array, indices);
  return memref::LoadOp::create(builder, loc, array, indices);
}

/// The operands through which the work of `loop` enters `user`, apart from the
/// `old` value that it updates. A mere scaling is left to the owner.
static void collectTerms(Operation *user, Access old, scf::ForOp loop,
                         SmallVectorImpl<OpOperand *> &terms) {
  auto varies = [&](Value value) {
    return value.getDefiningOp() && isDefinedIn(value, loop) &&
           !isa<IndexType, MemRefType>(value.getType()) &&
           !value.getDefiningOp()->hasTrait<OpTrait::ConstantLike>();
  };
  for (OpOperand &operand : user->getOpOperands()) {
    Operation *op = operand.get().getDefiningOp();
    if (!varies(operand.get()) || op == old.operation())
      continue;
    bool isPlain = op->getNumRegions() == 0 && isMemoryEffectFree(op);
    if (old && isPlain &&
        (llvm::count_if(op->getOperands(), varies) == 1 ||
         sliceOf(operand.get(), Through::Everything)
             .contains(old->getResult(0))))
      collectTerms(op, old, loop, terms);
    else
      terms.push_back(&operand);
  }
}

/// Whether `store` may replace what `load` has read, later in their nest.
static bool overwrites(Access store, Access load) {
  Operation *common = load->getParentOp();
  while (!common->isAncestor(store.operation()))
    common = common->getParentOp();
  SmallVector<Access> inOrder = accessesIn(common);
  auto placeOf = [&](Access access) {
    return std::ranges::find(inOrder, access.operation(), &Access::operation);
  };
  if (placeOf(load) < placeOf(store) &&
      mayOverlap(load, store, common, Iteration::Same))
    return true;
  for (Operation *op = common; op; op = op->getParentOp())
    if (isa<scf::ForOp>(op) && mayOverlap(load, store, op, Iteration::Later) &&
        isGridLoop(op))
      return true;
  return false;
}

/// Whether `value` is computed from an element that `loop` goes on to change.
/// Its owner could then not compute it again later.
static bool readsChangingData(Value value, scf::ForOp loop) {
  SmallVector<Access> accesses = accessesIn(loop);
  return llvm::any_of(sliceOf(value, Through::Everything), [&](Value input) {
    Access load(input.getDefiningOp());
    return load && isDistributed(load.type()) &&
           loop->isAncestor(load.operation()) &&
           llvm::any_of(accesses, [&](Access store) {
             return store.isStore() && store.type() == load.type() &&
                    overwrites(store, load);
           });
  });
}

/// Considers the stores in `loop`, which is an innermost grid loop.
static void stageIn(scf::ForOp loop) {
  struct Candidate {
    Access store;
    Coordinates coordinates;
    Slice slice;
  };
  std::vector<Candidate> stores;
  for (Access access : accessesIn(loop))
    if (access.isStore() && isDistributed(access.type()))
      stores.push_back(
          {access, {coordinateOf(access, 0), coordinateOf(access, 1)}});
  if (llvm::all_of(stores, [&](const Candidate &candidate) {
        return candidate.coordinates == stores.front().coordinates;
      }))
    return;
  for (Candidate &candidate : stores)
    addToSlice(candidate.slice, candidate.store.operation(), loop);

  auto repeatsMuch = [&](const Candidate &mine) {
    DenseSet<Operation *> repeated;
    for (const Candidate &other : stores)
      if (other.coordinates != mine.coordinates)
        for (Operation *op : other.slice.ops)
          if (mine.slice.ops.contains(op) && op->getNumResults() == 1 &&
              isa<FloatType>(op->getResult(0).getType()))
            repeated.insert(op);
    return repeated.size() > kMostRepeatedOps;
  };
  DenseMap<Value, Value> staged;
  DenseSet<Value> copies;
  for (const Candidate &candidate : stores) {
    if (candidate.coordinates == stores.front().coordinates)
      continue;
    Access old = ElementUpdate(candidate.store).old();
    SmallVector<OpOperand *> terms;
    collectTerms(candidate.store.operation(), old, loop, terms);
    for (OpOperand *term : terms) {
      Value value = term->get();
      if (copies.contains(value) ||
          !(repeatsMuch(candidate) || (old && readsChangingData(value, loop))))
        continue;
      auto [entry, isNew] = staged.try_emplace(value);
      if (isNew)
        copies.insert(entry->second = stage(value, candidate.store));
      if (entry->second)
        term->set(entry->second);
    }
  }
}

void stencil::stageSharedValues(func::FuncOp function) {
  DenseSet<Operation *> outerLoops;
  SmallVector<scf::ForOp> innermost;
  function.walk([&](scf::ForOp loop) {
    if (outerLoops.contains(loop) || !isGridLoop(loop))
      return;
    innermost.push_back(loop);
    outerLoops.insert_range(loopsAround(loop, function));
  });
  llvm::for_each(innermost, stageIn);
}
