#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_TABULATEINDICESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The difference of two such numbers fits 16 bits.
constexpr Interval kSmall{-0x3ff0, 0x3ff0};
constexpr Interval kWord{INT16_MIN, INT16_MAX};
constexpr int64_t kFewestLanes = 8;

namespace {
/// An integer as multiples of a nest's counters, plus what all its lanes share.
struct LaneForm {
  LinearForm counters, shared;
};

class IndexTable {
public:
  IndexTable(func::FuncOp function, int64_t capacity)
      : function(function), capacity(capacity) {}

  void rewrite(Operation *op);
  /// Gives the table the size that its readers need, and fills it.
  void finish();

private:
  std::optional<LaneForm> laneFormOf(const LinearForm &form) const;
  Value buildWord(ImplicitLocOpBuilder &builder, const LinearForm &counters);
  bool rewriteAsWords(arith::CmpIOp test);

  func::FuncOp function;
  int64_t capacity, size = 0;
  memref::AllocOp table;
  /// The parallel loops around the op that is being rewritten, innermost first.
  SmallVector<scf::ForOp> nest;
};
} // namespace

/// Empty unless `op` could be part of a vector that runs more than once.
static SmallVector<scf::ForOp> nestAround(Operation *op) {
  SmallVector<scf::ForOp> nest;
  while ((op = op->getParentOp())->hasAttr(attr::kParallel))
    nest.push_back(cast<scf::ForOp>(op));
  int64_t lanes = 1;
  for (scf::ForOp loop : nest)
    lanes *=
        std::min(intervalOf(LinearForm::atom(loop.getInductionVar())).size(),
                 kFewestLanes);
  bool repeats = false;
  for (; op; op = op->getParentOp())
    repeats |= isa<scf::ForOp, scf::WhileOp>(op);
  return repeats && lanes >= kFewestLanes ? nest : SmallVector<scf::ForOp>();
}

/// Whether `value` helps to choose an arm of a branch, or an address. Scalar
/// code then needs it.
static bool steers(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (Operation *user : Value(reached[next]).getUsers()) {
      if (isa<scf::IfOp>(user) ||
          llvm::any_of(user->getResultTypes(),
                       llvm::IsaPred<IndexType, MemRefType>))
        return true;
      if (user->getNumResults() == 1 &&
          user->getResult(0).getType().isInteger())
        reached.insert(user->getResult(0));
    }
  return false;
}

std::optional<LaneForm> IndexTable::laneFormOf(const LinearForm &form) const {
  LaneForm lanes{0, form.constant};
  for (auto [atom, coefficient] : form.terms) {
    bool isShared = !isDefinedIn(atom, nest.back());
    if (!isShared && (!llvm::is_contained(nest, loopOfCounter(atom)) ||
                      llvm::popcount(uint64_t(std::abs(coefficient))) > 3 ||
                      !Interval{0, capacity - 1}.contains(
                          intervalOf(LinearForm::atom(atom)))))
      return std::nullopt;
    (isShared ? lanes.shared : lanes.counters) +=
        LinearForm::atom(atom) * coefficient;
  }
  if (lanes.counters.isConstant() ||
      !kSmall.contains(intervalOf(lanes.counters)))
    return std::nullopt;
  return lanes;
}

Value IndexTable::buildWord(ImplicitLocOpBuilder &builder,
                            const LinearForm &counters) {
  Type word = builder.getI16Type();
  if (!table) {
    OpBuilder top = OpBuilder::atBlockBegin(&function.getBody().front());
    table = memref::AllocOp::create(top, withName(function.getLoc(), "indices"),
                                    MemRefType::get({capacity}, word));
  }
  Value sum = arith::ConstantIntOp::create(builder, word, 0);
  for (auto [counter, coefficient] : counters.terms) {
    size = std::max(size, intervalOf(LinearForm::atom(counter)).max + 1);
    Value index = memref::LoadOp::create(builder, table, counter);
    Value term = builder.createOrFold<arith::MulIOp>(
        index,
        arith::ConstantIntOp::create(builder, word, std::abs(coefficient)));
    sum = coefficient < 0 ? builder.createOrFold<arith::SubIOp>(sum, term)
                          : builder.createOrFold<arith::AddIOp>(term, sum);
  }
  return sum;
}

/// Rewrites a test of the indices on 16-bit words. That works however wide the
/// grid is, since a bound that is far from this tile can be clamped to just
/// beyond it.
bool IndexTable::rewriteAsWords(arith::CmpIOp test) {
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({ult, ule, ugt, uge}, test.getPredicate()))
    return false;
  std::optional<LaneForm> gap =
      laneFormOf(linearFormOf(test.getLhs()) - linearFormOf(test.getRhs()));
  if (!gap)
    return false;
  // What comes from data may be so large that a sum with it would wrap.
  LinearForm bound = gap->shared * -1;
  if (!Interval{INT32_MIN, INT32_MAX}.contains(intervalOf(bound)))
    return false;
  ImplicitLocOpBuilder ahead(test.getLoc(), nest.back()),
      here(test.getLoc(), test);
  Interval range = intervalOf(gap->counters);
  Value near = ahead.createOrFold<arith::MinSIOp>(
      bound.build(ahead, test.getLoc()),
      arith::ConstantIndexOp::create(ahead, range.max + 1));
  near = ahead.createOrFold<arith::MaxSIOp>(
      near, arith::ConstantIndexOp::create(ahead, range.min - 1));
  near = ahead.createOrFold<arith::IndexCastOp>(ahead.getI16Type(), near);
  test->setOperands({buildWord(here, gap->counters), near});
  return true;
}

void IndexTable::rewrite(Operation *op) {
  auto test = dyn_cast<arith::CmpIOp>(op);
  if ((nest = nestAround(op)).empty() ||
      (test && (steers(test) || rewriteAsWords(test))))
    return;
  for (OpOperand &use : op->getOpOperands()) {
    LinearForm form = linearFormOf(use.get());
    std::optional<LaneForm> lanes = laneFormOf(form);
    if (!lanes || !use.get().getType().isInteger(32))
      continue;
    ImplicitLocOpBuilder ahead(op->getLoc(), nest.back()),
        here(op->getLoc(), op);
    Type wide = here.getI32Type();
    bool isShort = kWord.contains(intervalOf(form));
    Value shared = ahead.createOrFold<arith::IndexCastOp>(
        isShort ? here.getI16Type() : wide,
        lanes->shared.build(ahead, op->getLoc()));
    Value value = buildWord(here, lanes->counters);
    if (isShort)
      value = here.createOrFold<arith::AddIOp>(value, shared);
    value = arith::ExtSIOp::create(here, wide, value);
    use.set(isShort ? value : here.createOrFold<arith::AddIOp>(value, shared));
  }
}

void IndexTable::finish() {
  if (!table)
    return;
  ImplicitLocOpBuilder builder(table.getLoc(), table->getNextNode());
  table.getResult().setType(MemRefType::get({size}, builder.getI16Type()));
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value first = index(0), end = index(size);
  auto loop = scf::ForOp::create(builder, first, end, index(1));
  builder.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar();
  memref::StoreOp::create(
      builder,
      arith::IndexCastOp::create(builder, builder.getI16Type(), counter), table,
      counter);
}

namespace {
struct TabulateIndices
    : stencil::impl::TabulateIndicesPassBase<TabulateIndices> {
  using TabulateIndicesPassBase::TabulateIndicesPassBase;

  void runOnOperation() override {
    SmallVector<Operation *> readers;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::CmpIOp>(op) ||
          (isa<arith::SIToFPOp>(op) && model::wordCostOf(op)))
        readers.push_back(op);
    });
    // The table may take a third of what is free.
    IndexTable table(getOperation(),
                     freeBytesOf(getOperation(), factsOf(chip)) / 6);
    for (Operation *op : readers)
      table.rewrite(op);
    table.finish();
  }
};
} // namespace
