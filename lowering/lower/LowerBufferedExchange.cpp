#include "dialects/csl/library/Exchanges.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_LOWERBUFFEREDEXCHANGEPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl_stencil;
using namespace csl::library;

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

/// A relayed row can be scaled as it arrives if the next PE makes up for that.
/// Gives the factor for each row, if the weights are constants that allow it.
static std::optional<SmallVector<float>>
chainedFactorsOf(ArrayRef<Neighbour> swaps, ArrayRef<Value> weights) {
  // More could magnify what underflow has lost on the way.
  constexpr float kLargestFactor = 16;
  SmallVector<float> factors;
  std::map<Neighbour, double> scales{{Neighbour{}, 1}};
  for (auto [swap, weight] : llvm::zip_equal(swaps, weights)) {
    FloatAttr constant;
    if (!matchPattern(weight, m_Constant(&constant)))
      return std::nullopt;
    double before = scales[relayOf(swap)];
    auto factor = float(constant.getValueAsDouble() / before);
    if (!std::isnormal(factor) ||
        (before != 1 && std::abs(factor) > kLargestFactor))
      return std::nullopt;
    factors.push_back(factor);
    scales[swap] = before * factor;
  }
  return factors;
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

static bool isFill(Operation &op) {
  std::optional<VectorOp> fill = VectorOp::match(&op);
  return fill && fill->kind == VectorKind::Move &&
         matchPattern(fill->operands[0], m_NegZeroFloat());
}

/// Lets the first terms that are added after a fill set the accumulator.
static void dropFill(Operation *start) {
  SmallVector<Operation *> run{start};
  VectorOp set{VectorKind::Move, VectorOp::match(start)->destination};
  while (set.operands.size() < 2 && run.back()->getNextNode()) {
    std::optional<VectorOp> add = matchAccumulation(run.back()->getNextNode());
    if (!add || add->destination != set.destination)
      break;
    run.push_back(run.back()->getNextNode());
    set.operands.push_back(add->operands[1]);
  }
  if (set.operands.empty())
    return;
  set.kind = set.operands.size() == 2 ? VectorKind::Add : VectorKind::Move;
  OpBuilder builder(start);
  set.build(builder, start->getLoc());
  for (Operation *op : run)
    op->erase();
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
    return view.build(builder, view.base.getLoc());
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

/// The two numbers of kCommunicate's plan for each row from `first` on.
static SmallVector<Value> planOf(ApplyOp op, size_t first,
                                 LibraryBuilder &builder) {
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  SmallVector<Value> plan;
  for (size_t row = first; row < swaps.size(); ++row) {
    size_t relay = llvm::find(swaps, relayOf(swaps[row])) - swaps.begin();
    int64_t source = relay == swaps.size() ? OwnChunk
                     : relay >= first && relay + 1 == row
                         ? PreviousRow
                         : int64_t(relay) * op.getChunkSize();
    for (int64_t entry : {int64_t(headingFrom(swaps[row])), source})
      plan.push_back(arith::ConstantIntOp::create(builder, int16_t(entry), 16));
  }
  // A table cannot be empty.
  if (plan.empty())
    plan.push_back(arith::ConstantIntOp::create(builder, 0, 16));
  return plan;
}

static csl::CallOp callCommunicate(ApplyOp op, const View &rows,
                                   SmallVector<Value> factors,
                                   LibraryBuilder &builder) {
  Location loc = op.getLoc();
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  bool multicasts = canMulticast(op, ArrayRef(swaps).take_front(4)) &&
                    std::ranges::equal(ArrayRef(swaps).take_front(4), kCross);
  size_t first = multicasts ? std::size(kCross) : 0;
  std::ranges::rotate(factors, factors.begin() + first);
  View field = View::of(op.getField());
  StringRef array = nameIn(loc);
  return builder.call(
      kCommunicate,
      {{"multicasts", multicasts},
       {"shifts", swaps.size() - first},
       {"size", op.getColumnSize()},
       {"chunk", op.getChunkSize()},
       {"stride", field.strides[0]},
       {"field", field.slice(0, 0, op.getChunkSize()).build(builder, loc)},
       {"buffer", rows.at(0, 0).build(
                      builder, withName(loc, array + suffixOf(swaps[0])))},
       {"plan",
        buildTable(builder, loc, array + "_plan", planOf(op, first, builder))},
       {"weights", buildTable(builder, loc, array + "_weights", factors)}});
}

static void lower(ApplyOp op) {
  LibraryBuilder builder(op);
  Location loc = op.getLoc();
  Block &received = op.getReceiveChunk().front();
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  View rows = View::of(memref::AllocOp::create(
      builder, withName(loc, nameIn(loc) + "_received"),
      cast<MemRefType>(received.getArgument(0).getType())));

  // Each weight is applied on arrival, or else left in `later`.
  SmallVector<Value> factors = weightsOf(op, builder), later(swaps.size());
  std::optional<SmallVector<float>> chained = chainedFactorsOf(swaps, factors);
  for (auto [row, swap] : llvm::enumerate(swaps))
    if (chained)
      factors[row] = builder.f32((*chained)[row]);
    else if (llvm::is_contained(llvm::map_range(swaps, relayOf), swap) &&
             !matchPattern(factors[row], m_OneFloat()))
      later[row] = std::exchange(factors[row], builder.f32(1));
  csl::CallOp call = callCommunicate(op, rows, factors, builder);

  IRRewriter rewriter(op);
  Block *callback = rewriter.createBlock(
      &call.getCallback(), {}, builder.getI16Type(), withName(loc, "offset"));
  // A constant offset makes the DSDs constants too.
  Value offset = op.getNumChunks() == 1
                     ? arith::ConstantIndexOp::create(rewriter, loc, 0)
                     : resize(rewriter, loc, callback->getArgument(0),
                              builder.getIndexType());
  SmallVector<Value> arguments{rows.base, offset, op.getAccumulator()};
  llvm::append_range(arguments, op.getArgsRchunk());
  auto rowViews = llvm::map_to_vector(llvm::seq(swaps.size()), [&](size_t row) {
    return rows.at(0, row).build(
        rewriter, withName(loc, nameIn(loc) + suffixOf(swaps[row])));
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
  for (auto [row, weight] : llvm::zip_equal(rowViews, later))
    if (weight && !row.use_empty())
      scaleLater(row, weight);
  for (Operation *op :
       llvm::map_to_vector(llvm::make_filter_range(*callback, isFill),
                           [](Operation &op) { return &op; }))
    dropFill(op);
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
