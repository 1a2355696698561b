#include "lowering/raise/CarriedState.h"

#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/raise/Statement.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

namespace {
/// The shape of an array that has a copy of another for each iteration of a
/// grid loop, and of the loops of its nest around it.
class Copies {
public:
  /// None if `loop` runs along no dimension that `type` lacks, or if the
  /// iterations have no bounds. The counters in `fixed` need no axis.
  static std::optional<Copies> of(scf::ForOp loop, scf::ForOp nest,
                                  MemRefType type,
                                  ArrayRef<std::optional<LinearForm>> fixed);

  Value create(const Twine &name) const {
    return createTemporary(loop, type, name);
  }
  /// The indices of `element` in the copy for the given value of the counter.
  SmallVector<Value> indicesOf(OpBuilder &builder, const LinearForm &counter,
                               ValueRange element = {}) const;

private:
  Copies(scf::ForOp loop, PointAxes points)
      : loop(loop), points(std::move(points)) {}

  scf::ForOp loop;
  PointAxes points;
  /// For the other loops, whose axes come last.
  SmallVector<LinearForm> locals;
  MemRefType type;
};

/// The places in and around a loop at which its state is handed on.
class Handover {
public:
  explicit Handover(scf::ForOp loop) : loop(loop), loc(loop.getLoc()) {}

  LinearForm current() { return LinearForm::atom(loop.getInductionVar()); }
  LinearForm previous() { return current() - linearFormOf(loop.getStep()); }
  LinearForm first() { return linearFormOf(loop.getLowerBound()); }
  LinearForm last(OpBuilder &builder);

  /// Before the loop, if it will run.
  OpBuilder before();
  /// At the top of each iteration but the first.
  OpBuilder between();
  /// The conditions, if any, under which the loop runs at all.
  SmallVector<Value> runs(OpBuilder &builder);

private:
  scf::ForOp loop;
  Location loc;
};
} // namespace

std::optional<Copies> Copies::of(scf::ForOp loop, scf::ForOp nest,
                                 MemRefType type,
                                 ArrayRef<std::optional<LinearForm>> fixed) {
  SmallVector<scf::ForOp> loops = loopsAround(loop, nest);
  loops.push_back(loop);
  Copies copies(loop, PointAxes(loops, type));
  if (!llvm::is_contained(copies.points.loops, loop))
    return std::nullopt;
  SmallVector<int64_t> shape(type.getShape());
  for (scf::ForOp around : loops) {
    Value counter = around.getInductionVar();
    if (isGridLoop(around) ||
        llvm::any_of(fixed, [&](const std::optional<LinearForm> &index) {
          return index && index->coefficientOf(counter);
        }))
      continue;
    Interval range = intervalOf(LinearForm::atom(counter));
    if (!range.isBounded())
      return std::nullopt;
    shape.push_back(range.size());
    copies.locals.push_back(LinearForm::atom(counter) - range.min);
  }
  copies.type = copies.points.expand(cast<MemRefType>(type.clone(shape)));
  return copies;
}

SmallVector<Value> Copies::indicesOf(OpBuilder &builder,
                                     const LinearForm &counter,
                                     ValueRange element) const {
  scf::ForOp carrier = loop;
  SmallVector<Value> indices;
  for (const LinearForm &index : points.indices)
    indices.push_back(index.substitute(carrier.getInductionVar(), counter)
                          .build(builder, carrier.getLoc()));
  llvm::append_range(indices, element);
  for (const LinearForm &index : locals)
    indices.push_back(index.build(builder, carrier.getLoc()));
  return indices;
}

LinearForm Handover::last(OpBuilder &builder) {
  if (std::optional<int64_t> known = lastCounterOf(loop))
    return *known;
  LinearForm end = linearFormOf(loop.getUpperBound()) - 1;
  if (linearFormOf(loop.getStep()) == 1)
    return end;
  return end - LinearForm::atom(arith::RemUIOp::create(
                   builder, loc, (end - first()).build(builder, loc),
                   loop.getStep()));
}

SmallVector<Value> Handover::runs(OpBuilder &builder) {
  SmallVector<Value> conditions;
  requireAtLeast(builder, loc, conditions,
                 linearFormOf(loop.getUpperBound()) - 1, first());
  return conditions;
}

OpBuilder Handover::before() {
  OpBuilder builder(loop);
  enterGuard(builder, loc, runs(builder));
  return builder;
}

OpBuilder Handover::between() {
  auto builder = OpBuilder::atBlockBegin(loop.getBody());
  SmallVector<Value> conditions;
  requireAtLeast(builder, loc, conditions, previous(), first());
  enterGuard(builder, loc, conditions);
  return builder;
}

/// Gives a carried scalar two arrays, for its values at the start and at the
/// end of each iteration. A value that is only delayed then makes no cycle, and
/// needs no pipeline.
static bool placeScalar(scf::ForOp loop, BlockArgument argument,
                        scf::ForOp nest) {
  Type type = argument.getType();
  Type element =
      type.isIndex() ? IntegerType::get(type.getContext(), 32) : type;
  std::optional<Copies> copies =
      Copies::of(loop, nest, MemRefType::get({}, element), {});
  if (!copies)
    return false;
  OpOperand *yielded = loop.getTiedLoopYieldedValue(argument);
  Value initial = loop.getTiedLoopInit(argument)->get();
  Value next = yielded->get();
  while (isa_and_nonnull<scf::ForOp>(next.getDefiningOp()))
    next = sourcesOf(next).back();
  Location loc = next.getLoc();
  StringRef name = nameIn(loc).empty() ? "carried" : nameIn(loc);
  Value starts = copies->create(name), ends = copies->create(name);
  auto store = [&](OpBuilder builder, Value value, Value array,
                   const LinearForm &counter) {
    value = getValueOrCreateCastToIndexLike(builder, loc, element, value);
    memref::StoreOp::create(builder, loc, value, array,
                            copies->indicesOf(builder, counter));
  };
  auto load = [&](OpBuilder &builder, Value array, const LinearForm &counter) {
    Value value = memref::LoadOp::create(builder, loc, array,
                                         copies->indicesOf(builder, counter));
    return getValueOrCreateCastToIndexLike(builder, loc, type, value);
  };

  Handover at(loop);
  store(at.before(), initial, starts, at.first());
  store(OpBuilder(yielded->getOwner()), yielded->get(), ends, at.current());
  auto top = OpBuilder::atBlockBegin(loop.getBody());
  argument.replaceAllUsesWith(load(top, starts, at.current()));
  OpBuilder between = at.between();
  Value passed = load(between, ends, at.previous());
  store(between, passed, starts, at.current());

  OpResult result = loop.getTiedLoopResult(argument);
  if (result.use_empty())
    return true;
  OpBuilder after(loop->getNextNode());
  SmallVector<Value> runs = at.runs(after);
  if (runs.empty()) {
    result.replaceAllUsesWith(load(after, ends, at.last(after)));
    return true;
  }
  auto ran = [&](OpBuilder &builder, Location) {
    scf::YieldOp::create(builder, loc, load(builder, ends, at.last(builder)));
  };
  auto skipped = [&](OpBuilder &builder, Location) {
    scf::YieldOp::create(builder, loc, initial);
  };
  result.replaceAllUsesWith(
      scf::IfOp::create(after, loc, runs.front(), ran, skipped).getResult(0));
  return true;
}

/// Whether nothing can read what `loop` leaves in `array`.
static bool diesWith(Value array, scf::ForOp loop) {
  Operation *declaration = array.getDefiningOp<memref::AllocaOp>();
  return declaration && declaration->getBlock() == loop->getBlock() &&
         llvm::all_of(array.getUsers(), [&](Operation *user) {
           return !loop->isBeforeInBlock(
               loop->getBlock()->findAncestorOpInBlock(*user));
         });
}

static bool placeArray(scf::ForOp loop, ArrayRef<Access> accesses,
                       scf::ForOp nest) {
  Value array = accesses.front().buffer();
  Location loc = accesses.front()->getLoc();
  Window window(accesses, loop);
  // The line that an outer grid loop picks must stay the only one touched.
  for (int64_t axis : gridOf(accesses.front().type()).getAxes()) {
    if (axis == kReplicated)
      continue;
    LinearForm index = linearFormOf(accesses.front().indices()[axis]);
    if (isInvariantIn(index, loop) &&
        isWithin(index, window.ranges[axis], loop) &&
        llvm::all_of(accesses, [&](Access access) {
          return linearFormOf(access.indices()[axis]) == index;
        })) {
      window.ranges[axis] = {0, 0};
      window.fixed[axis] = index;
    }
  }
  std::optional<Copies> copies =
      Copies::of(loop, nest, accesses.front().type(), window.fixed);
  if (!copies || window.isEmpty())
    return false;

  bool isDead = diesWith(array, loop);
  Value wide = copies->create(arrayNameOf(array));
  Handover at(loop);
  for (Access access : accesses) {
    OpBuilder builder(access.operation());
    SmallVector<Value> operands =
        copies->indicesOf(builder, at.current(), access.indices());
    operands.insert(operands.begin(), wide);
    access->setOperands(access.bufferOperand().getOperandNumber(),
                        1 + access.indices().size(), operands);
  }

  // With no counter, an access means the original array and not a copy.
  using Counter = std::optional<LinearForm>;
  auto copy = [&](OpBuilder builder, const Counter &from, const Counter &to) {
    buildLoops(builder, loc, window.ranges, [&](ValueRange position) {
      SmallVector<Value> element = window.indicesAt(builder, loc, position);
      auto indicesIn = [&](const Counter &counter) {
        return counter ? copies->indicesOf(builder, *counter, element)
                       : element;
      };
      SmallVector<Value> source = indicesIn(from), target = indicesIn(to);
      buildCopy(builder, loc, from ? wide : array, source, to ? wide : array,
                target);
    });
  };
  copy(at.before(), std::nullopt, at.first());
  copy(at.between(), at.previous(), at.current());
  if (isDead)
    return true;
  OpBuilder after(loop->getNextNode());
  enterGuard(after, loc, at.runs(after));
  LinearForm last = at.last(after);
  copy(after, last, std::nullopt);
  return true;
}

/// The arguments of `loop` that its stores and contributions need, or the code
/// after the nest.
static SmallVector<BlockArgument> neededArgumentsOf(scf::ForOp loop,
                                                    scf::ForOp nest) {
  Slice slice;
  loop.walk([&](Operation *op) {
    if (isa<memref::StoreOp, ReduceOp>(op))
      addToSlice(slice, op, loop);
  });
  return llvm::filter_to_vector(
      loop.getRegionIterArgs(), [&](BlockArgument argument) {
        return !isa<MemRefType>(argument.getType()) &&
               (slice.values.contains(argument) ||
                (loop == nest &&
                 !loop.getTiedLoopResult(argument).use_empty()));
      });
}

static bool placeScalars(scf::ForOp loop, scf::ForOp nest) {
  bool changed = false;
  // The next value of one may need another.
  for (bool again = true; std::exchange(again, false);)
    for (BlockArgument argument : neededArgumentsOf(loop, nest))
      if (placeScalar(loop, argument, nest))
        changed = again = true;
  return changed;
}

static bool placeArrays(scf::ForOp loop, scf::ForOp nest) {
  llvm::MapVector<Value, SmallVector<Access>> arrays;
  for (Access access : accessesIn(loop))
    arrays[access.buffer()].push_back(access);
  bool changed = false;
  for (auto &[array, accesses] : arrays) {
    auto stores =
        size_t(llvm::count_if(accesses, std::mem_fn(&Access::isStore)));
    if (stores > 0 && stores < accesses.size() && !isDefinedIn(array, loop) &&
        sourcesOf(array).empty() &&
        llvm::all_of(
            array.getUsers(),
            [&](Operation *user) {
              return Access(user) || isa<func::ReturnOp, HostOp>(user) ||
                     (isa<ReduceOp>(user) && !loop->isAncestor(user));
            }))
      changed |= placeArray(loop, accesses, nest);
  }
  return changed;
}

bool stencil::placeCarriedState(scf::ForOp nest) {
  SmallVector<scf::ForOp> loops;
  nest.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
    if (isGridLoop(loop))
      loops.push_back(loop);
  });
  bool changed = false;
  // An outer loop's scalar may pass through an inner loop, and an inner loop's
  // array is then handed from one of its runs to the next.
  for (scf::ForOp loop : loops)
    changed |= placeScalars(loop, nest);
  for (scf::ForOp loop : llvm::reverse(loops))
    changed |= placeArrays(loop, nest);
  return changed;
}
