#include "dialects/stencil/Pointwise.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/interop/InteropPasses.h"

#include "mlir/IR/Dominance.h"

namespace stencil {
#define GEN_PASS_DEF_BUFFERIZETEMPS
#include "lowering/interop/InteropPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {

/// The smallest box round some points.
struct Hull {
  SmallVector<int64_t> lower, upper;

  void add(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
    if (lower.empty()) {
      lower.assign(from);
      upper.assign(to);
    }
    for (size_t axis = 0; axis < from.size(); ++axis) {
      lower[axis] = std::min(lower[axis], from[axis]);
      upper[axis] = std::max(upper[axis], to[axis]);
    }
  }

  /// Adds what `access` reads, in an apply that already has bounds.
  void add(AccessOp access) {
    BoundsAttr points = access->getParentOfType<ApplyOp>().getBoundsAttr();
    SmallVector<int64_t> from, to;
    for (auto [axis, offset] :
         llvm::enumerate(access.getOffset().getValues())) {
      from.push_back(points.getLower()[access.getApplyAxis(axis)] + offset);
      to.push_back(points.getUpper()[access.getApplyAxis(axis)] + offset);
    }
    add(from, to);
  }

  /// Null, after an error at `op`, if the box is out of range.
  BoundsAttr bounds(Operation *op) const {
    return BoundsAttr::getChecked([&] { return emitError(op->getLoc()); },
                                  op->getContext(), ArrayRef(lower),
                                  ArrayRef(upper));
  }
};

} // namespace

static BlockArgument argumentFor(OpOperand &input) {
  return cast<ApplyOp>(input.getOwner())
      .getBody()
      ->getArgument(input.getOperandNumber());
}

static Hull pointsRead(ValueRange temps) {
  Hull hull;
  for (Value temp : temps)
    for (OpOperand &use : temp.getUses()) {
      if (auto store = dyn_cast<StoreOp>(use.getOwner())) {
        hull.add(store.getBounds().getLower(), store.getBounds().getUpper());
        continue;
      }
      for (Operation *access : argumentFor(use).getUsers())
        hull.add(cast<AccessOp>(access));
    }
  return hull;
}

/// Makes the applies that take `temp` take `replacement`, of any type.
static void replaceTemp(Value temp, Value replacement) {
  for (OpOperand &use : temp.getUses())
    if (isa<ApplyOp>(use.getOwner()))
      argumentFor(use).setType(replacement.getType());
  temp.replaceAllUsesWith(replacement);
}

static Value allocate(Value temp, BoundsAttr bounds) {
  auto kernel = temp.getParentRegion()->getParentOfType<func::FuncOp>();
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  Type element = Box::of(temp.getType())->element;
  return AllocOp::create(builder, temp.getLoc(),
                         FieldType::get(bounds, element));
}

static Value load(OpBuilder &builder, Location location, Value field) {
  Box box = *Box::of(field.getType());
  return LoadOp::create(builder, location, TempType::get(box.rank, box.element),
                        field);
}

static void copyBefore(Operation *op, Value from, Value to, BoundsAttr bounds) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto apply = ApplyOp::create(builder, TypeRange(), from, to, bounds);
  Block *body =
      builder.createBlock(&apply.getRegion(), {}, from.getType(), op->getLoc());
  auto here = IndexAttr::get(op->getContext(),
                             SmallVector<int64_t>(bounds.getRank(), 0));
  Value value = AccessOp::create(builder, Box::of(from.getType())->element,
                                 body->getArgument(0), here, IndexAttr());
  ReturnOp::create(builder, value);
}

/// Whether an op strictly between `first` and `last` may have one of `Effects`
/// on `field`.
template <typename... Effects>
static bool happensBetween(Operation *first, Operation *last, Value field) {
  for (Operation *op = first->getNextNode(); op != last;
       op = op->getNextNode()) {
    auto effects = getEffectsRecursively(op);
    if (!effects || llvm::any_of(*effects, [&](const auto &effect) {
          return isa<Effects...>(effect.getEffect()) &&
                 mayAlias(effect.getValue(), field);
        }))
      return true;
  }
  return false;
}

/// The store of `result` that can as well happen where it is computed.
static StoreOp findEarlyStore(Value result, BoundsAttr bounds,
                              ArrayRef<Value> otherOutputs) {
  Operation *apply = result.getDefiningOp();
  for (Operation *user : result.getUsers()) {
    auto store = dyn_cast<StoreOp>(user);
    if (!store || store.getBounds() != bounds ||
        store->getBlock() != apply->getBlock())
      continue;
    Value field = store.getField();
    if (DominanceInfo().properlyDominates(field, apply) &&
        llvm::none_of(otherOutputs,
                      [&](Value other) { return mayAlias(other, field); }) &&
        !happensBetween<MemoryEffects::Read, MemoryEffects::Write>(apply, store,
                                                                   field))
      return store;
  }
  return {};
}

/// Turns the value form into the `outs` form, once all its users have bounds.
static LogicalResult giveOutputs(ApplyOp apply) {
  Hull needed = pointsRead(apply.getResults());
  if (needed.lower.empty()) {
    // Nothing reads the result, so a field of one point will do for its users.
    SmallVector<int64_t> zeros(apply.getRank(), 0), ones(apply.getRank(), 1);
    auto point = BoundsAttr::get(apply.getContext(), zeros, ones);
    for (Value result : apply.getResults())
      if (!result.use_empty())
        replaceTemp(result, allocate(result, point));
    apply.erase();
    return success();
  }
  BoundsAttr bounds = needed.bounds(apply);
  if (!bounds)
    return failure();

  SmallVector<Value> outputs;
  SmallVector<StoreOp> absorbed;
  for (Value result : apply.getResults()) {
    StoreOp store = findEarlyStore(result, bounds, outputs);
    outputs.push_back(store ? store.getField() : allocate(result, bounds));
    if (store)
      absorbed.push_back(store);
  }
  for (StoreOp store : absorbed)
    store.erase();

  OpBuilder builder(apply);
  ApplyOp::create(builder, apply.getLoc(), TypeRange(), apply.getInputs(),
                  outputs, bounds)
      .getRegion()
      .takeBody(apply.getRegion());
  for (auto [result, output] : llvm::zip(apply.getResults(), outputs))
    replaceTemp(result, load(builder, apply.getLoc(), output));
  apply.erase();
  return success();
}

static bool readsOnlyOwnPoint(OpOperand &input) {
  return llvm::all_of(argumentFor(input).getUsers(), [](Operation *user) {
    auto access = cast<AccessOp>(user);
    return llvm::all_of(access.getOffset().getValues(),
                        [](int64_t offset) { return offset == 0; });
  });
}

static bool changesBefore(OpOperand &use, LoadOp load) {
  auto apply = cast<ApplyOp>(use.getOwner());
  Operation *last = load->getBlock()->findAncestorOpInBlock(*apply);
  Value field = load.getField();
  // A loop round the apply may write the field anywhere in its body.
  if (happensBetween<MemoryEffects::Write>(
          load, last == apply ? last : last->getNextNode(), field))
    return true;
  return !readsOnlyOwnPoint(use) &&
         llvm::any_of(apply.getOutputs(),
                      [&](Value output) { return mayAlias(output, field); });
}

static LogicalResult resolve(LoadOp load) {
  Value source = load.getField();
  Hull needed = pointsRead(load.getResult());
  if (!needed.lower.empty() &&
      llvm::any_of(load->getUses(),
                   [&](OpOperand &use) { return changesBefore(use, load); })) {
    BoundsAttr bounds = needed.bounds(load);
    if (!bounds)
      return failure();
    source = allocate(load, bounds);
    copyBefore(load, load.getField(), source, bounds);
  }
  replaceTemp(load, source);
  load.erase();
  return success();
}

static LogicalResult checkInside(AccessOp access) {
  Hull read;
  read.add(access);
  BoundsAttr points = read.bounds(access);
  if (!points)
    return failure();
  Type field = access.getSource().getType();
  if (Box::of(field)->bounds.contains(points))
    return success();
  InFlightDiagnostic error = emitError(access.getLoc())
                             << "this reads " << points << ", outside "
                             << field;
  error.attachNote(access.getLoc())
      << "widen the field's halo, or store fewer points";
  return error;
}

template <typename Op> static SmallVector<Op> collect(func::FuncOp kernel) {
  SmallVector<Op> ops;
  kernel.walk([&](Op op) { ops.push_back(op); });
  return ops;
}

static LogicalResult bufferize(func::FuncOp kernel) {
  for (ApplyOp apply : collect<ApplyOp>(kernel)) {
    OpBuilder builder(apply);
    for (OpOperand &input : apply.getInputsMutable())
      if (isa<FieldType>(input.get().getType())) {
        input.set(load(builder, apply.getLoc(), input.get()));
        argumentFor(input).setType(input.get().getType());
      }
  }
  // Bounds flow backwards, from the stores.
  SmallVector<ApplyOp> applies = collect<ApplyOp>(kernel);
  for (ApplyOp apply : llvm::reverse(applies))
    if (apply.getOutputs().empty() && failed(giveOutputs(apply)))
      return failure();
  for (StoreOp store : collect<StoreOp>(kernel)) {
    copyBefore(store, store.getTemp(), store.getField(), store.getBounds());
    store.erase();
  }
  for (LoadOp load : collect<LoadOp>(kernel))
    if (failed(resolve(load)))
      return failure();
  for (AccessOp access : collect<AccessOp>(kernel))
    if (failed(checkInside(access)))
      return failure();
  return success();
}

namespace {

struct BufferizeTemps : stencil::impl::BufferizeTempsBase<BufferizeTemps> {
  void runOnOperation() override {
    if (failed(bufferize(getOperation())))
      signalPassFailure();
  }
};

} // namespace
