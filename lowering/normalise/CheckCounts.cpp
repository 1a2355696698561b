// Sums and products in 32 bits give the low half of the exact value, which is
// all that an address or a cast needs. Only bounds, comparisons and divisions
// need the whole of it.
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"

namespace stencil {
#define GEN_PASS_DEF_CHECKCOUNTS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

constexpr Interval kUnsigned{0, UINT32_MAX};

static bool isModular(Operation *op) {
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op);
}

/// Whether the device holds the result of `op` as an unsigned number.
static bool isUnsigned(Operation *op) {
  return isa_and_nonnull<arith::DivUIOp, arith::RemUIOp, arith::IndexCastUIOp>(
      op);
}

/// Bounds on the exact value of an index, given that what it is made of fits.
static Interval reachOf(Value index) {
  Interval known = intervalOf(linearFormOf(index));
  Operation *op = index.getDefiningOp();
  if (known.isBounded())
    return known;
  if (isa_and_nonnull<arith::DivUIOp, arith::RemUIOp>(op))
    return {0, std::min(reachOf(op->getOperand(0)).max, kUnsigned.max) /
                   (reachOf(op->getOperand(1)).min > 1 ? 2 : 1)};
  if (loopOfCounter(index))
    return known.intersect({INT32_MIN, INT32_MAX - 1});
  if (!isModular(op))
    return known.intersect(isUnsigned(op) ? kUnsigned : kSigned);
  Interval left = reachOf(op->getOperand(0));
  Interval right = reachOf(op->getOperand(1));
  if (isa<arith::MulIOp>(op))
    return right.isConstant() && llvm::isUInt<16>(right.min) &&
                   kSigned.hull(kUnsigned).contains(left)
               ? Interval{left.min * right.min, left.max * right.min}
               : known;
  if (isa<arith::SubIOp>(op))
    right = {-right.max, -right.min};
  return known.intersect({left.min + right.min, left.max + right.max});
}

static Value asFloat(IndexBuilder &builder, Value index, bool isUnsigned) {
  Value word = builder.convert(index, builder.getI32Type());
  if (isUnsigned)
    return arith::UIToFPOp::create(builder, builder.getF32Type(), word);
  return arith::SIToFPOp::create(builder, builder.getF32Type(), word);
}

/// The exact value of an index, rounded.
static Value estimate(IndexBuilder &builder, Value index) {
  Operation *op = index.getDefiningOp();
  if (!isModular(op) || kSigned.contains(reachOf(index)))
    return asFloat(builder, index, isUnsigned(op));
  Value left = estimate(builder, op->getOperand(0));
  Value right = estimate(builder, op->getOperand(1));
  if (isa<arith::AddIOp>(op))
    return arith::AddFOp::create(builder, left, right);
  if (isa<arith::SubIOp>(op))
    return arith::SubFOp::create(builder, left, right);
  return arith::MulFOp::create(builder, left, right);
}

/// The operands that are counts, or that counts come from, and whose whole
/// value matters.
static SmallVector<OpOperand *> usesOfCounts(func::FuncOp kernel) {
  SmallVector<OpOperand *> uses;
  SetVector<Value> counts;
  kernel.walk([&](Operation *op) {
    if (isa<scf::ForOp>(op))
      for (OpOperand &bound : op->getOpOperands().take_front(2)) {
        uses.push_back(&bound);
        counts.insert(bound.get());
      }
    else if (isa<arith::IndexCastOp>(op))
      counts.insert(op->getOperand(0));
  });
  for (size_t next = 0; next < counts.size(); ++next) {
    Operation *op = counts[next].getDefiningOp();
    if (!op || !isa<arith::ArithDialect>(op->getDialect()))
      continue;
    for (OpOperand &use : op->getOpOperands()) {
      Type type = use.get().getType();
      if (type.isIndex() || type.isInteger(1))
        counts.insert(use.get());
      if (type.isIndex() && !isModular(op) &&
          !isa<arith::SelectOp, CastOpInterface>(op))
        uses.push_back(&use);
    }
  }
  return uses;
}

static void checkFit(OpOperand &use, const LoopRoles &roles) {
  Operation *user = use.getOwner();
  Value count = use.get();
  // What is divided without a sign is a distance, and never negative.
  Interval reach = reachOf(count);
  if (isUnsigned(user) ? reach.max <= kUnsigned.max : kSigned.contains(reach))
    return;
  if (isWithin(linearFormOf(count, user), kSigned, user))
    return;

  // A value that has wrapped is off by a multiple of 2^32, which rounding
  // cannot hide.
  IndexBuilder builder(user);
  Value exact = estimate(builder, count);
  Value error = arith::SubFOp::create(
      builder, exact, asFloat(builder, count, isUnsigned(user)));
  Value fits = arith::CmpFOp::create(
      builder, arith::CmpFPredicate::OLT,
      arith::MulFOp::create(builder, error, error),
      arith::ConstantOp::create(builder, builder.getF32FloatAttr(0x1p62F)));
  RequireOp::create(builder, fits,
                    "the count of this loop is too large for the device's 32 "
                    "bits; count the steps from 0 with an 'int'");
  // The kernel keeps running after a failed check, so empty the loop: with a
  // wrapped bound it might never end.
  if (auto loop = dyn_cast<scf::ForOp>(user);
      loop && roles.roleOf(loop) == LoopRole::Control)
    loop.setUpperBound(arith::SelectOp::create(
        builder, fits, loop.getUpperBound(), loop.getLowerBound()));
}

namespace {
struct CheckCountsPass : stencil::impl::CheckCountsBase<CheckCountsPass> {
  void runOnOperation() override {
    LoopRoles roles(getOperation());
    for (OpOperand *use : usesOfCounts(getOperation()))
      checkFit(*use, roles);
  }
};
} // namespace
