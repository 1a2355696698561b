// The fabric can add floats, take their maximum, or or 16 bits as they pass a
// PE. Any other operation would hold them up at every hop. So each value is cut
// into pieces whose sums, maxima or unions give its result exactly.
#include "dialects/csl/library/Exchanges.h"
#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Trips.h"
#include "lowering/lower/LibraryCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

namespace {
enum Fold { Sum, Maximum, Union };
constexpr unsigned kFolds = Union + 1;

struct Pieces {
  Fold fold;
  SmallVector<Value> values;
  /// Gives the result from the pieces, once each is folded over all PEs.
  std::function<Value(ValueRange)> join;
};

class Cutter {
public:
  Cutter(LibraryBuilder &builder, int64_t pes) : builder(builder), pes(pes) {}
  Pieces cut(Value value, const CombinerRule &rule);

private:
  Pieces cutFloat(Value value, Keeps keeps);
  Pieces cutSum(Value value);
  Pieces cutMaximum(Value value, uint32_t flipped);
  Pieces cutUnion(Value value, uint32_t flipped);

  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return builder.createOrFold<Op>(arguments...);
  }
  Value word(uint32_t bits) {
    return arith::ConstantIntOp::create(builder, int32_t(bits), 32);
  }

  LibraryBuilder &builder;
  int64_t pes;
};
} // namespace

/// No partial extreme is a NaN, so a minimum is the negated maximum of the
/// negations.
Pieces Cutter::cutFloat(Value value, Keeps keeps) {
  auto orient = [this, keeps](ValueRange one) {
    return keeps == Keeps::Smaller ? make<arith::NegFOp>(one[0]) : one[0];
  };
  return {keeps == Keeps::Neither ? Sum : Maximum, {orient(value)}, orient};
}

/// Digits so short that their sums over all PEs fit a float's 24 bits.
Pieces Cutter::cutSum(Value value) {
  unsigned bits = 24 - llvm::Log2_64_Ceil(pes);
  Pieces pieces{Sum};
  for (unsigned low = 0; low < 32; low += bits) {
    Value digit = make<arith::ShRUIOp>(value, word(low));
    if (low + bits < 32)
      digit = make<arith::AndIOp>(digit, word((1U << bits) - 1));
    pieces.values.push_back(make<arith::SIToFPOp>(builder.getF32Type(), digit));
  }
  pieces.join = [this, bits](ValueRange sums) {
    Value total = word(0);
    for (auto [place, sum] : llvm::enumerate(sums)) {
      Value whole = make<arith::FPToSIOp>(builder.getI32Type(), sum);
      total = make<arith::AddIOp>(
          make<arith::ShLIOp>(whole, word(place * bits)), total);
    }
    return total;
  };
  return pieces;
}

/// An unsigned u is the sum of floor((u + j) / 4) for j from 0 to 3. Each term
/// rises with u, so the greatest terms are those of the greatest u. Each is
/// small enough to be the bits of a normal float, and those are ordered as
/// their bits are. Flipping bits makes any other extreme an unsigned maximum.
Pieces Cutter::cutMaximum(Value value, uint32_t flipped) {
  constexpr uint32_t kNormal = 0x1000'0000;
  Value key = make<arith::XOrIOp>(value, word(flipped));
  Value rest = make<arith::AndIOp>(key, word(3));
  Value quarter =
      make<arith::AddIOp>(make<arith::ShRUIOp>(key, word(2)), word(kNormal));
  Pieces pieces{Maximum};
  for (uint32_t j = 0; j < 4; ++j) {
    Value term =
        j == 0 ? quarter
               : make<arith::AddIOp>(
                     quarter, make<arith::ShRUIOp>(
                                  make<arith::AddIOp>(rest, word(j)), word(2)));
    pieces.values.push_back(make<arith::BitcastOp>(builder.getF32Type(), term));
  }
  pieces.join = [this, flipped](ValueRange terms) {
    Value total = word(-4 * kNormal);
    for (Value term : terms)
      total = make<arith::AddIOp>(
          make<arith::BitcastOp>(builder.getI32Type(), term), total);
    return make<arith::XOrIOp>(total, word(flipped));
  };
  return pieces;
}

Pieces Cutter::cutUnion(Value value, uint32_t flipped) {
  Value mask = make<arith::XOrIOp>(value, word(flipped));
  Type half = builder.getI16Type();
  return {Union,
          {make<arith::TruncIOp>(half, mask),
           make<arith::TruncIOp>(half, make<arith::ShRUIOp>(mask, word(16)))},
          [this, flipped](ValueRange halves) {
            Value low = make<arith::ExtUIOp>(builder.getI32Type(), halves[0]);
            Value high = make<arith::ExtUIOp>(builder.getI32Type(), halves[1]);
            return make<arith::XOrIOp>(
                make<arith::OrIOp>(low, make<arith::ShLIOp>(high, word(16))),
                word(flipped));
          }};
}

Pieces Cutter::cut(Value value, const CombinerRule &rule) {
  if (rule.domain == CombinerRule::Floats)
    return cutFloat(value, rule.keeps);
  if (rule.combiner == Combiner::Add)
    return cutSum(value);
  // These are the bits that turn the identity into 0.
  auto flipped = uint32_t(
      cast<IntegerAttr>(identityOf(rule.combiner, value.getType())).getInt());
  if (rule.keeps != Keeps::Neither)
    return cutMaximum(value, flipped);
  assert(rule.combiner == Combiner::Or || rule.combiner == Combiner::And);
  return cutUnion(value, flipped);
}

static int64_t pesAround(Operation *op) {
  auto fabric =
      op->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          csl_stencil::kFabricAttr);
  const TargetFacts &largest = factsOf(Chip::Wse3);
  return fabric ? fabric[0] * fabric[1] : largest.width * largest.height;
}

constexpr std::array<StringLiteral, kFolds> kNames{"sums", "maxima", "masks"};

/// Null stands for an empty group.
static void callAllReduce(LibraryBuilder &builder,
                          std::array<Value, kFolds> buffers) {
  std::array<int64_t, kFolds> counts{};
  // The library does not look at the buffer of an empty group.
  Value any = *llvm::find_if(buffers, [](Value buffer) { return buffer; });
  for (auto [buffer, count] : llvm::zip_equal(buffers, counts))
    if (buffer)
      count = cast<MemRefType>(buffer.getType()).getNumElements();
    else
      buffer = any;
  builder.call(csl::library::kAllReduce, {{"sum_count", counts[Sum]},
                                          {"maximum_count", counts[Maximum]},
                                          {"mask_count", counts[Union]},
                                          {"sums", buffers[Sum]},
                                          {"maxima", buffers[Maximum]},
                                          {"masks", buffers[Union]}});
}

/// The array that the loop around `op` reduces in place, if it does no more.
static Value arrayReducedBy(csl_stencil::AllReduceOp op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop || loop.getNumResults() || op.getNumResults() != 1 ||
      loop.getBody()->getOperations().size() != 4)
    return nullptr;
  Access load(op->getPrevNode()), store(op->getNextNode());
  if (!load || !store || load.isStore() || !store.isStore())
    return nullptr;
  Value array = load.buffer(), counter = loop.getInductionVar();
  bool isSo = array.getDefiningOp<memref::AllocOp>() &&
              store.buffer() == array &&
              llvm::equal(load.indices(), ArrayRef(counter)) &&
              llvm::equal(store.indices(), ArrayRef(counter)) &&
              op.getValues()[0] == load->getResult(0) &&
              store->getOperand(0) == op.getResult(0) &&
              constantTripCount(loop) == load.type().getNumElements();
  return isSo ? array : nullptr;
}

/// One call for all the elements of `array`. The loop around `op` is left to
/// join their pieces.
static void reduceArray(csl_stencil::AllReduceOp op, Value array) {
  auto loop = cast<scf::ForOp>(op->getParentOp());
  int64_t count = cast<MemRefType>(array.getType()).getNumElements();
  LibraryBuilder builder(loop);
  Cutter cutter(builder, pesAround(op));
  auto cutting = scf::ForOp::create(builder, loop.getLowerBound(),
                                    loop.getUpperBound(), loop.getStep());
  builder.setInsertionPointToStart(cutting.getBody());
  Value value =
      memref::LoadOp::create(builder, array, cutting.getInductionVar());
  Pieces pieces = cutter.cut(
      value, *ruleOf(cast<CombinerAttr>(op.getCombiners()[0]).getValue(),
                     value.getType()));
  std::array<Value, kFolds> buffers;
  if (pieces.values[0] == value) {
    builder.setInsertionPoint(loop);
    buffers[pieces.fold] = array;
    callAllReduce(builder, buffers);
    cutting.erase();
    // The loop then does nothing, and is cleaned away.
    op->getNextNode()->erase();
    return;
  }

  OpBuilder before(cutting);
  Value buffer = buffers[pieces.fold] = memref::AllocOp::create(
      before, withName(op.getLoc(), kNames[pieces.fold]),
      MemRefType::get({count * std::ssize(pieces.values)},
                      pieces.values[0].getType()));
  auto placeOf = [&](size_t piece, scf::ForOp each) {
    return (LinearForm::atom(each.getInductionVar()) + int64_t(piece) * count)
        .build(builder, op.getLoc());
  };
  for (auto [i, piece] : llvm::enumerate(pieces.values))
    memref::StoreOp::create(builder, piece, buffer, placeOf(i, cutting));
  builder.setInsertionPoint(loop);
  callAllReduce(builder, buffers);
  builder.setInsertionPoint(op);
  for (auto [i, piece] : llvm::enumerate(pieces.values))
    piece = memref::LoadOp::create(builder, buffer, placeOf(i, loop));
  op.getResult(0).replaceAllUsesWith(pieces.join(pieces.values));
}

void stencil::lowerAllReduce(csl_stencil::AllReduceOp op) {
  if (Value array = arrayReducedBy(op))
    return reduceArray(op, array);
  LibraryBuilder builder(op);
  Cutter cutter(builder, pesAround(op));
  SmallVector<Pieces, 4> cuts;
  std::array<SmallVector<Value>, kFolds> groups;
  for (auto [value, combiner] : llvm::zip_equal(
           op.getValues(), op.getCombiners().getAsRange<CombinerAttr>())) {
    cuts.push_back(
        cutter.cut(value, *ruleOf(combiner.getValue(), value.getType())));
    groups[cuts.back().fold].append(cuts.back().values);
  }

  std::array<Value, kFolds> buffers;
  for (auto [group, buffer, name] : llvm::zip_equal(groups, buffers, kNames)) {
    if (group.empty())
      continue;
    buffer = memref::AllocOp::create(
        builder, withName(op.getLoc(), name),
        MemRefType::get({std::ssize(group)}, group[0].getType()));
    for (auto [i, piece] : llvm::enumerate(group))
      memref::StoreOp::create(builder, piece, buffer, builder.index(i));
  }
  callAllReduce(builder, buffers);

  std::array<int64_t, kFolds> next{};
  for (auto [result, pieces] : llvm::zip_equal(op.getResults(), cuts)) {
    for (Value &piece : pieces.values)
      piece = memref::LoadOp::create(builder, buffers[pieces.fold],
                                     builder.index(next[pieces.fold]++));
    result.replaceAllUsesWith(pieces.join(pieces.values));
  }
}
