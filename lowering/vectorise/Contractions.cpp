// Raises sums of products to linalg's named ops, and lowers them step by step.
#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/vectorise/VectorPlan.h"
#include "lowering/vectorise/VectorisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_RAISECONTRACTIONSPASS
#define GEN_PASS_DEF_LOWERCONTRACTIONSPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The product of two inputs, if all that `op` does is add it to its output.
static Operation *productIn(const LaneOp &op) {
  Block &payload = op.payload();
  if (op.outputs().size() != 1 || payload.getOperations().size() != 3)
    return nullptr;
  Operation *product = &payload.front(), *sum = product->getNextNode();
  auto isInput = [&](Value factor) {
    return llvm::is_contained(payload.getArguments().drop_back(), factor);
  };
  bool matches =
      isa<arith::MulFOp, arith::MulIOp>(product) &&
      !product->getResult(0).getType().isInteger(1) &&
      llvm::all_of(product->getOperands(), isInput) &&
      combinerOf(sum) == Combiner::Add &&
      llvm::is_contained(sum->getOperands(), product->getResult(0)) &&
      llvm::is_contained(sum->getOperands(), payload.getArguments().back()) &&
      payload.getTerminator()->getOperand(0) == sum->getResult(0);
  return matches ? product : nullptr;
}

namespace {
/// `result += left * right`, with its dimensions sorted by who has them.
struct Contraction {
  View left, right, result;
  /// Of both factors and the result, of the left or the right factor and the
  /// result, and of the factors alone.
  SmallVector<unsigned> batch, rows, columns, terms;

  static std::optional<Contraction> of(const LaneOp &op, Operation *product);
  Operation *build(OpBuilder &builder, const LaneOp &op) const;
};
} // namespace

std::optional<Contraction> Contraction::of(const LaneOp &op,
                                           Operation *product) {
  auto factor = [&](unsigned side) {
    return op.operands[cast<BlockArgument>(product->getOperand(side))
                           .getArgNumber()];
  };
  Contraction found{factor(0), factor(1), op.outputs().front()};
  for (unsigned dim = 0; dim < op.dimensions.size(); ++dim) {
    bool inLeft = found.left.strides[dim], inRight = found.right.strides[dim];
    if (op.reducesAlong(dim) ? !(inLeft && inRight) : !(inLeft || inRight))
      return std::nullopt;
    (op.reducesAlong(dim) ? found.terms
     : !inRight           ? found.rows
     : !inLeft            ? found.columns
                          : found.batch)
        .push_back(dim);
  }
  if (found.terms.empty())
    return std::nullopt;
  // The matrix of a matvec is on the left, and rows come before columns.
  if (!found.columns.empty() &&
      (found.rows.empty() || found.columns.front() < found.rows.front())) {
    std::swap(found.left, found.right);
    std::swap(found.rows, found.columns);
  }
  return found;
}

Operation *Contraction::build(OpBuilder &builder, const LaneOp &op) const {
  Location loc = op.op->getLoc();
  auto order = llvm::to_vector(
      llvm::concat<const unsigned>(batch, rows, columns, terms));
  SmallVector<AffineMap> maps;
  auto operand = [&](const View &view, auto &&...groups) {
    View own{view.base, view.offset};
    SmallVector<AffineExpr> axes;
    for (unsigned dim : llvm::concat<const unsigned>(batch, groups...)) {
      own.sizes.push_back(view.sizes[dim]);
      own.strides.push_back(view.strides[dim]);
      axes.push_back(
          builder.getAffineDimExpr(llvm::find(order, dim) - order.begin()));
    }
    maps.push_back(AffineMap::get(order.size(), 0, axes, builder.getContext()));
    return own.build(builder, loc);
  };
  SmallVector<Value> inputs{operand(left, rows, terms),
                            operand(right, terms, columns)};
  Value output = operand(result, rows, columns);

  Operation *named;
  if (!batch.empty() || terms.size() > 1 || rows.size() > 1 ||
      columns.size() > 1)
    named =
        linalg::ContractOp::create(builder, loc, TypeRange(), inputs, output,
                                   builder.getAffineMapArrayAttr(maps));
  else if (!columns.empty())
    named = linalg::MatmulOp::create(builder, loc, inputs, output);
  else if (!rows.empty())
    named = linalg::MatvecOp::create(builder, loc, inputs, output);
  else
    named = linalg::DotOp::create(builder, loc, inputs, output);
  op.handOver(named, llvm::map_to_vector(order, [&](unsigned dim) {
                return op.dimensions[dim];
              }));
  return named;
}

/// The named op that replaces `op`, or `op` if it is no contraction.
static LaneOp raiseContraction(const LaneOp &op) {
  Operation *product = productIn(op);
  std::optional<Contraction> contraction =
      product ? Contraction::of(op, product) : std::nullopt;
  if (!contraction)
    return op;
  OpBuilder builder(op.op);
  LaneOp named = *LaneOp::of(contraction->build(builder, op));
  // Linalg writes the payload itself, and knows nothing of the source.
  for (auto [own, old] : llvm::zip_equal(named.payload(), op.payload()))
    own.setLoc(old.getLoc());
  for (auto [element, view] :
       llvm::zip_equal(named.payload().getArguments(),
                       std::array{contraction->left, contraction->right,
                                  contraction->result}))
    element.setLoc(
        op.payload()
            .getArgument(llvm::find(op.operands, view) - op.operands.begin())
            .getLoc());
  op.op->erase();
  return named;
}

namespace {
struct RaiseContractions
    : stencil::impl::RaiseContractionsPassBase<RaiseContractions> {
  void runOnOperation() override {
    for (const LaneOp &op : laneOpsIn(getOperation()))
      raiseContraction(op);
    eraseUnusedViews(getOperation());
  }
};

struct LowerContractions
    : stencil::impl::LowerContractionsPassBase<LowerContractions> {
  using LowerContractionsPassBase::LowerContractionsPassBase;

  void runOnOperation() override {
    for (LaneOp op : laneOpsIn(getOperation()))
      while (op.isPartialReduction() && op.dimensions.size() > dimensions) {
        VectorPlan plan = VectorPlan::choose(op, chip, strict);
        if (plan.isByLane)
          break;
        op = raiseContraction(*LaneOp::of(plan.applyFirstStep(op)));
      }
    eraseUnusedViews(getOperation());
  }
};
} // namespace
