#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_LOWERBUFFEREDEXCHANGEPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl_stencil;

static SmallVector<Value> weightsOf(ApplyOp op, LibraryBuilder &builder) {
  if (!op.getWeights().empty())
    return op.getWeights();
  return llvm::map_to_vector(neighboursOf(op.getSwaps()), [&](Neighbour swap) {
    for (Attribute entry : op.getCoeffs().value_or(builder.getArrayAttr({})))
      if (auto coeff = cast<CoeffAttr>(entry);
          llvm::equal(coeff.getOffset().getValues(), swap))
        return builder.f32(coeff.getCoeff().getValueAsDouble());
    return builder.f32(1);
  });
}

/// Matches `sum = sum + row`, for a `row` that is not `sum`.
static std::optional<VectorOp> matchAccumulation(Operation *op) {
  std::optional<VectorOp> add = VectorOp::match(op);
  if (!add || add->kind != VectorKind::Add || add->folds() ||
      add->operands[0] != add->destination ||
      !isa<MemRefType>(add->operands[1].getType()) ||
      View::of(add->operands[1]).base == View::of(add->destination).base)
    return std::nullopt;
  return add;
}

/// Applies a weight that could not be applied on arrival.
static void scaleLater(Value row, Value weight) {
  Operation *user = row.hasOneUse() ? *row.user_begin() : nullptr;
  std::optional<VectorOp> add = user ? matchAccumulation(user) : std::nullopt;
  if (!add) {
    OpBuilder builder(row.getDefiningOp()->getNextNode());
    return VectorOp{VectorKind::Multiply, row, {row, weight}}.build(
        builder, row.getLoc());
  }
  OpBuilder builder(user);
  VectorOp{VectorKind::MultiplyAdd,
           add->destination,
           {add->destination, row, weight}}
      .build(builder, user->getLoc());
  user->erase();
}

/// Folds the additions of consecutive rows that begin at `first`, and gives the
/// op after them. They must be adjacent, so that nothing sees or changes the
/// accumulator in between.
static Operation *foldRowsFrom(Operation *first, const View &rows) {
  std::optional<VectorOp> start = matchAccumulation(first);
  if (!start || View::of(start->operands[1]).base != rows.base)
    return first->getNextNode();
  View folded = View::of(start->operands[1]);
  SmallVector<Operation *> run{first};
  Operation *next = first->getNextNode();
  for (; next; next = next->getNextNode()) {
    std::optional<VectorOp> add = matchAccumulation(next);
    View wanted = folded;
    wanted.offset += rows.strides[0] * run.size();
    if (!add || add->destination != start->destination ||
        View::of(add->operands[1]) != wanted)
      break;
    run.push_back(next);
  }
  if (run.size() == 1)
    return next;

  OpBuilder builder(first);
  View sum = View::of(start->destination);
  auto repeat = [&](View view, int64_t stride) {
    view.sizes.insert(view.sizes.begin(), builder.getIndexAttr(run.size()));
    view.strides.insert(view.strides.begin(), stride);
    return view.build(builder, first->getLoc());
  };
  Value repeated = repeat(sum, 0);
  csl::BuiltinOp::create(builder, first->getLoc(), csl::Builtin::fadds,
                         {repeated, repeated, repeat(folded, rows.strides[0])});
  for (Operation *op : run)
    op->erase();
  return next;
}

static LogicalResult checkLowerable(ApplyOp op) {
  auto isColumn = [](Value value) {
    auto type = dyn_cast<MemRefType>(value.getType());
    return type && type.getRank() == 1 && type.hasStaticShape() &&
           type.getElementType().isF32() &&
           llvm::isInt<8>(View::of(value).strides[0]);
  };
  if (!isColumn(op.getField()) || !isColumn(op.getAccumulator()) ||
      View::of(op.getField()).size(0) != op.getColumnSize() ||
      !op.getDest().empty() || op.getNumResults() || op.getSwaps().empty())
    return op.emitOpError("must exchange a memref of f32 that is as long as "
                          "its accumulator, and store its own results");
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  for (Neighbour *swap = swaps.begin(); swap != swaps.end(); ++swap)
    if (relayOf(*swap) != Neighbour{} &&
        std::find(swaps.begin(), swap, relayOf(*swap)) == swap)
      return op.emitOpError("lists a neighbour before the PE that relays it");
  return success();
}

static void lower(ApplyOp op) {
  LibraryBuilder builder(op);
  Location loc = op.getLoc();
  Block &received = op.getReceiveChunk().front();
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  SmallVector<Value> weights = weightsOf(op, builder);
  View rows = View::of(memref::AllocOp::create(
      builder, cast<MemRefType>(received.getArgument(0).getType())));

  SmallVector<Value> plan;
  SmallVector<bool> isScaledLater;
  for (auto [swap, weight] : llvm::zip_equal(swaps, weights)) {
    const Neighbour *relay = llvm::find(swaps, relayOf(swap));
    bool scales = !matchPattern(weight, m_OneFloat());
    bool isRelayed = llvm::is_contained(llvm::map_range(swaps, relayOf), swap);
    isScaledLater.push_back(scales && isRelayed);
    for (int64_t entry : {int64_t(headingFrom(swap)),
                          relay == swaps.end() ? -1 : relay - swaps.begin(),
                          int64_t(scales && !isRelayed)})
      plan.push_back(
          arith::ConstantOp::create(builder, builder.getI16IntegerAttr(entry)));
  }

  View field = View::of(op.getField());
  csl::CallOp call = builder.call(
      "communicate",
      {builder.index(op.getColumnSize()), builder.index(op.getChunkSize()),
       builder.index(field.strides[0]), builder.index(swaps.size()),
       field.slice(0, 0, op.getChunkSize()).build(builder, loc),
       rows.at(0, 0).build(builder, loc),
       buildTable(builder, loc, "plan", plan),
       buildTable(builder, loc, "weights", weights)});
  call.setSuspends(true);

  IRRewriter rewriter(op);
  Block *callback =
      rewriter.createBlock(&call.getCallback(), {}, builder.getI16Type(), loc);
  SmallVector<Value> arguments{
      rows.base,
      resize(rewriter, loc, callback->getArgument(0), builder.getIndexType()),
      op.getAccumulator()};
  llvm::append_range(arguments, op.getArgsRchunk());
  auto rowViews = llvm::map_to_vector(llvm::seq(swaps.size()), [&](size_t row) {
    return rows.at(0, row).build(rewriter, loc);
  });
  op.walk([&](csl_stencil::AccessOp access) {
    ArrayRef<int64_t> offset = access.getOffset().getValues();
    const Neighbour *swap = llvm::find_if(swaps, [&](Neighbour candidate) {
      return llvm::equal(candidate, offset);
    });
    if (access.getOp() == received.getArgument(0) && swap != swaps.end())
      rewriter.replaceOp(access, rowViews[swap - swaps.begin()]);
    else if (access.getOp().getType() == access.getType())
      rewriter.replaceOp(access, access.getOp());
  });
  rewriter.eraseOp(received.getTerminator());
  rewriter.mergeBlocks(&received, callback, arguments);
  for (auto [row, weight, later] :
       llvm::zip_equal(rowViews, weights, isScaledLater))
    if (later && !row.use_empty())
      scaleLater(row, weight);
  for (Operation *at = &callback->front(); at;)
    at = foldRowsFrom(at, rows);

  Block &done = op.getDoneExchange().front();
  arguments = {op.getField(), op.getAccumulator()};
  llvm::append_range(arguments, op.getArgsDexchng());
  rewriter.eraseOp(done.getTerminator());
  rewriter.inlineBlockBefore(&done, op, arguments);
  rewriter.eraseOp(op);
}

namespace {
struct LowerBufferedExchange
    : stencil::impl::LowerBufferedExchangePassBase<LowerBufferedExchange> {
  void runOnOperation() override {
    getOperation().walk([&](csl_stencil::ApplyOp op) {
      if (failed(checkLowerable(op)))
        return signalPassFailure();
      lower(op);
    });
  }
};
} // namespace
