#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Pointwise.h"
#include "dialects/stencil/SweepOrder.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/LinearForm.h"
#include "lowering/interop/InteropPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {
#define GEN_PASS_DEF_SWEEPSTOAPPLIES
#include "lowering/interop/InteropPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {

constexpr int64_t kMaxXdslRank = 3;

/// An index that is `base + offset`.
struct Shifted {
  Value base;
  int64_t offset = 0;
  bool operator==(const Shifted &) const = default;
};

/// A sweep read as one computation at every point of a box.
struct Nest {
  SweepOp sweep;
  /// What runs for one point, in order, but for the stores.
  SmallVector<Operation *> ops;
  SmallVector<memref::StoreOp> stores;
  /// The range of each coordinate and loop counter.
  llvm::MapVector<Value, std::pair<int64_t, int64_t>> ranges;
  /// Where the stores write, on each axis.
  SmallVector<Shifted> point;
  BoundsAttr bounds;
  /// For each load of a field, its offset and the axes that those lie along.
  DenseMap<Operation *, std::pair<IndexAttr, IndexAttr>> offsets;
};

} // namespace

static LogicalResult decline(Location location, const Twine &reason) {
  emitRemark(location, "printed as sweeps, since xDSL's dialect has no form "
                       "for " +
                           reason);
  return failure();
}

static bool isField(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.getMemorySpace();
}

static SmallVector<Shifted> decompose(ValueRange indices) {
  return llvm::map_to_vector(indices, [](Value index) -> Shifted {
    LinearForm form = linearFormOf(index);
    if (form.terms.size() != 1 || form.terms[0].coefficient != 1)
      return {index};
    return {form.terms[0].atom, form.constant};
  });
}

static bool storesInside(Operation *op) {
  return op->walk([](memref::StoreOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Reads `block` and the loops that hold its stores.
static LogicalResult readBody(Block &block, Nest &nest) {
  bool nested = false;
  for (Operation &op : block.without_terminator()) {
    if (nested)
      return decline(op.getLoc(), "work that follows a loop in a sweep");
    if (auto store = dyn_cast<memref::StoreOp>(op)) {
      nest.stores.push_back(store);
      continue;
    }
    if (!storesInside(&op)) {
      nest.ops.push_back(&op);
      continue;
    }
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop)
      return decline(op.getLoc(), "a store under a condition");
    std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> upper = getConstantIntValue(loop.getUpperBound());
    if (!lower || !upper || !isOneInteger(loop.getStep()) ||
        loop.getNumResults() != 0 || !loop->hasAttr(attr::kParallel) ||
        !nest.stores.empty())
      return decline(op.getLoc(),
                     "a loop that is not a parallel one over a box");
    nest.ranges[loop.getInductionVar()] = {*lower, *upper};
    if (failed(readBody(*loop.getBody(), nest)))
      return failure();
    nested = true;
  }
  return success();
}

static LogicalResult readStores(Nest &nest) {
  if (nest.stores.empty())
    return decline(nest.sweep.getLoc(), "a sweep that stores nothing");
  nest.point = decompose(nest.stores.front().getIndices());
  SmallVector<int64_t> lower, upper;
  auto unused = nest.ranges;
  for (auto [base, offset] : nest.point) {
    auto [from, to] = unused.lookup(base);
    if (unused.erase(base) && from < to) {
      lower.push_back(from + offset);
      upper.push_back(to + offset);
    }
  }
  for (auto [count, store] : llvm::enumerate(nest.stores)) {
    Value array = store.getMemRef();
    if (!unused.empty() || lower.size() != nest.point.size() ||
        !isField(array) || decompose(store.getIndices()) != nest.point ||
        llvm::any_of(ArrayRef(nest.stores).take_front(count),
                     [&](memref::StoreOp earlier) {
                       return mayAlias(earlier.getMemRef(), array);
                     }))
      return decline(store.getLoc(), "a store that is not one to each point");
  }
  nest.bounds = BoundsAttr::get(nest.sweep.getContext(), lower, upper);
  return success();
}

static LogicalResult readLoad(memref::LoadOp load, Nest &nest) {
  if (!isField(load.getMemRef()))
    return success();
  for (memref::StoreOp store : nest.stores) {
    Operation *reader = store->getBlock()->findAncestorOpInBlock(*load);
    if (reader && store->isBeforeInBlock(reader) &&
        mayAlias(store.getMemRef(), load.getMemRef()))
      return decline(load.getLoc(), "a load of what the point has stored");
  }
  SmallVector<int64_t> offsets, axes;
  size_t axis = 0;
  for (auto [index, extent] : llvm::zip(decompose(load.getIndices()),
                                        load.getMemRefType().getShape())) {
    while (axis < nest.point.size() && nest.point[axis].base != index.base)
      ++axis;
    if (axis == nest.point.size())
      return decline(load.getLoc(), "a load that is not at a constant offset");
    int64_t offset = index.offset - nest.point[axis].offset;
    if (nest.bounds.getLower()[axis] + offset < 0 ||
        nest.bounds.getUpper()[axis] + offset > extent)
      return decline(load.getLoc(), "a load that a condition keeps in bounds");
    offsets.push_back(offset);
    axes.push_back(axis++);
  }
  MLIRContext *context = load.getContext();
  nest.offsets[load] = {IndexAttr::get(context, offsets),
                        axes.size() == nest.point.size()
                            ? IndexAttr()
                            : IndexAttr::get(context, axes)};
  return success();
}

static LogicalResult readSweep(Nest &nest) {
  SweepOp sweep = nest.sweep;
  if (SweepOrder::of(sweep))
    return decline(sweep.getLoc(), "points that run in order");
  if (sweep.getNumResults() != 0)
    return decline(sweep.getLoc(),
                   ("a " +
                    ruleOf(sweep.getCombiner(0), sweep.getType(0))->noun +
                    " over the grid")
                       .str());
  if (scaleOf(sweep) != kFinest)
    return decline(sweep.getLoc(), "a sweep on a coarser level");
  for (unsigned dim = 0; dim < kGridRank; ++dim)
    if (!sweep.isEverywhere(dim))
      nest.ranges[sweep.getCoordinate(dim)] = {sweep.getLower()[dim],
                                               sweep.getUpper()[dim]};
  if (failed(readBody(*sweep.getBody(), nest)) || failed(readStores(nest)))
    return failure();
  WalkResult walk = sweep.walk([&](Operation *op) -> WalkResult {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>))
      return decline(op->getLoc(), "an array chosen or made at each point");
    auto load = dyn_cast<memref::LoadOp>(op);
    return load ? readLoad(load, nest) : success();
  });
  return failure(walk.wasInterrupted());
}

static LogicalResult checkArray(Value array) {
  if (isField(array) &&
      cast<MemRefType>(array.getType()).getRank() > kMaxXdslRank)
    return decline(array.getLoc(), "an array of more than three axes");
  return success();
}

static LogicalResult checkArgument(func::FuncOp kernel, BlockArgument array) {
  if (kernel.getArgAttr(array.getArgNumber(), attr::kGhosts))
    return decline(array.getLoc(), "an array that wraps round");
  auto host = kernel.getArgAttrOfType<DictionaryAttr>(array.getArgNumber(),
                                                      attr::kHost);
  if (!host)
    return checkArray(array);
  auto offset = host.getAs<IntegerAttr>("offset");
  auto strides = host.getAs<DenseI64ArrayAttr>("strides");
  auto type = dyn_cast<MemRefType>(array.getType());
  if (!type || !offset || offset.getInt() != 0 || !strides ||
      !llvm::equal(strides.asArrayRef(), computeStrides(type.getShape())))
    return decline(array.getLoc(), "an array that is not compact in memory");
  return checkArray(array);
}

static LogicalResult checkControl(Operation *op) {
  if (isa<HostOp>(op))
    return decline(op->getLoc(), "a host statement");
  if (isa<RequireOp>(op))
    return decline(op->getLoc(), "a check at run time");
  if (isa<memref::LoadOp, memref::StoreOp>(op) &&
      llvm::any_of(op->getOperands(), isField))
    return decline(op->getLoc(), "an access to a single point");
  return isa<memref::AllocOp>(op) ? checkArray(op->getResult(0)) : success();
}

static FieldType fieldTypeOf(MemRefType type) {
  SmallVector<int64_t> zeros(type.getRank(), 0);
  return FieldType::get(
      BoundsAttr::get(type.getContext(), zeros, type.getShape()),
      type.getElementType());
}

static TempType tempTypeOf(Value array) {
  auto type = cast<MemRefType>(array.getType());
  return TempType::get(type.getRank(), type.getElementType());
}

/// Fills the body of an apply with the work of one point. It still uses values
/// from outside.
static void buildBody(ImplicitLocOpBuilder &builder, Nest &nest) {
  IRMapping mapping;
  for (auto [axis, index] : llvm::enumerate(nest.point)) {
    SmallVector<int64_t> offset(nest.point.size(), 0);
    offset[axis] = -index.offset;
    mapping.map(index.base,
                IndexOp::create(builder, builder.getIndexAttr(axis),
                                IndexAttr::get(builder.getContext(), offset)));
  }
  for (Operation *op : nest.ops)
    builder.clone(*op, mapping);
  ReturnOp::create(builder,
                   llvm::map_to_vector(nest.stores, [&](memref::StoreOp store) {
                     return mapping.lookupOrDefault(store.getValue());
                   }));

  Operation *apply = builder.getBlock()->getParentOp();
  DenseMap<Value, Value> temps;
  IRRewriter rewriter(builder);
  nest.sweep.walk([&](memref::LoadOp load) {
    if (!nest.offsets.contains(load))
      return;
    Value array = load.getMemRef();
    Value &temp = temps[array];
    rewriter.setInsertionPoint(apply);
    if (!temp)
      temp = LoadOp::create(rewriter, load.getLoc(), tempTypeOf(array), array);
    Operation *copy = mapping.lookup(load.getOperation());
    auto [offset, axes] = nest.offsets[load];
    rewriter.setInsertionPoint(copy);
    rewriter.replaceOpWithNewOp<AccessOp>(copy, load.getType(), temp, offset,
                                          axes);
  });
}

static void eraseDeadCode(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

static void writeAsApply(Nest &nest) {
  ImplicitLocOpBuilder builder(nest.sweep.getLoc(), nest.sweep);
  auto types = llvm::map_to_vector(nest.stores, [](memref::StoreOp store) {
    return Type(tempTypeOf(store.getMemRef()));
  });
  auto apply =
      ApplyOp::create(builder, types, ValueRange(), ValueRange(), BoundsAttr());
  for (auto [store, result] : llvm::zip(nest.stores, apply.getResults()))
    StoreOp::create(builder, store.getLoc(), result, store.getMemRef(),
                    nest.bounds);
  builder.createBlock(&apply.getRegion());
  buildBody(builder, nest);
  eraseDeadCode(apply);

  // makeRegionIsolatedFromAbove would miss the uses in nested regions.
  Region &body = apply.getRegion();
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(body, body, captured);
  builder.setInsertionPointToStart(&body.front());
  for (Value value : captured) {
    bool isConstant = matchPattern(value, m_Constant());
    if (!isConstant)
      apply.getInputsMutable().append(value);
    Value inside =
        isConstant ? builder.clone(*value.getDefiningOp())->getResult(0)
                   : Value(body.addArgument(value.getType(), value.getLoc()));
    replaceAllUsesInRegionWith(value, inside, body);
  }
  nest.sweep.erase();
}

static void makeFields(func::FuncOp kernel) {
  IRRewriter rewriter(kernel);
  kernel.walk([&](memref::AllocOp alloc) {
    if (!isField(alloc))
      return;
    rewriter.setInsertionPoint(alloc);
    auto field = AllocOp::create(rewriter, alloc.getLoc(), alloc.getType());
    field->setDiscardableAttrs(alloc->getDiscardableAttrDictionary());
    rewriter.replaceOp(alloc, field);
  });
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) {
    return type.getMemorySpace() ? Type(fieldTypeOf(type)) : type;
  });
  replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  kernel->removeAttr(attr::kTile);
}

namespace {

struct SweepsToApplies : stencil::impl::SweepsToAppliesBase<SweepsToApplies> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    for (BlockArgument argument : kernel.getArguments())
      if (failed(checkArgument(kernel, argument)))
        return;
    SmallVector<Nest, 0> nests;
    auto read = [&](Operation *op) -> WalkResult {
      auto sweep = dyn_cast<SweepOp>(op);
      if (!sweep)
        return checkControl(op);
      nests.emplace_back().sweep = sweep;
      return failed(readSweep(nests.back())) ? WalkResult::interrupt()
                                             : WalkResult::skip();
    };
    if (kernel.walk<WalkOrder::PreOrder>(read).wasInterrupted())
      return;
    for (Nest &nest : nests)
      writeAsApply(nest);
    makeFields(kernel);
    eraseDeadCode(kernel);
  }
};

} // namespace
