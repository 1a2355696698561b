#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Updates.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/OwnedAccess.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace stencil {
#define GEN_PASS_DEF_MEETSUMSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// Brings together what the PEs of each point of one loop compute.
class SumMeeting {
public:
  explicit SumMeeting(scf::ForOp list)
      : list(list), kernel(list->getParentOfType<func::FuncOp>()),
        table(tableOf(list)), entry(entryOf(table)),
        builder(list.getLoc(), list) {
    list.walk([&](MeetOp sum) { sums.push_back(sum); });
  }

  void meetWindows();
  void reduceResults();

private:
  Value buffer(StringRef name);
  Value placeOf(size_t sum, int64_t word, Value slot);
  Value load(Value buffer, size_t sum, Value slot);
  void store(Value value, Value buffer, size_t sum, Value slot);
  Value slotNextDoor(unsigned dim, int64_t side, Value slot);
  void forEachSlot(function_ref<void(Value)> body);
  void computeParts();
  void relay(unsigned dim, int64_t side);

  scf::ForOp list;
  func::FuncOp kernel;
  BlockArgument table;
  DictionaryAttr entry;
  ImplicitLocOpBuilder builder;
  SmallVector<MeetOp> sums;
  /// The slots that the buffers have room for, and the words of each sum.
  int64_t slots = 0, words = 1;
  Value totals, parts, received;
};
} // namespace

Value SumMeeting::buffer(StringRef name) {
  auto top = OpBuilder::atBlockBegin(&kernel.front());
  return memref::AllocOp::create(
      top, withName(list.getLoc(), name),
      MemRefType::get({std::ssize(sums) * words * slots}, top.getF32Type()));
}

Value SumMeeting::placeOf(size_t sum, int64_t word, Value slot) {
  return (LinearForm::atom(slot) + (int64_t(sum) * words + word) * slots)
      .build(builder, builder.getLoc());
}

Value SumMeeting::load(Value buffer, size_t sum, Value slot) {
  auto word = [&](int64_t number) -> Value {
    return memref::LoadOp::create(builder, buffer, placeOf(sum, number, slot));
  };
  Value high = word(0);
  return sums[sum].getType().isF32()
             ? high
             : JoinOp::create(builder, builder.getF64Type(), high, word(1));
}

void SumMeeting::store(Value value, Value buffer, size_t sum, Value slot) {
  SmallVector<Value, 2> own{value};
  if (!value.getType().isF32())
    own = SplitOp::create(builder, builder.getF32Type(), builder.getF32Type(),
                          value)
              .getResults();
  for (auto [number, word] : llvm::enumerate(own))
    memref::StoreOp::create(builder, word, buffer,
                            placeOf(sum, int64_t(number), slot));
}

/// The slot of the same point on an adjacent PE; -1 if it has none there.
Value SumMeeting::slotNextDoor(unsigned dim, int64_t side, Value slot) {
  return loadWord(builder, table, slot, 2 * dim + (side > 0),
                  entry.getAs<DenseI64ArrayAttr>("values").size(),
                  builder.getIndexType());
}

void SumMeeting::forEachSlot(function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(builder, list.getLowerBound(),
                                 list.getUpperBound(), list.getStep());
  loop->setDiscardableAttrs(list->getDiscardableAttrDictionary());
  OpBuilder::InsertionGuard after(builder);
  builder.setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

/// Runs a copy of the list that does nothing but store the PE's parts.
void SumMeeting::computeParts() {
  forEachSlot([&](Value slot) {
    IRMapping mapping;
    mapping.map(list.getInductionVar(), slot);
    mapping.map(list.getRegionIterArgs(), list.getInitArgs());
    for (Operation &op : list.getBody()->without_terminator())
      builder.clone(op, mapping);
    builder.getBlock()->walk([](Operation *op) {
      // A point's local arrays are no arguments.
      if (isa<StoreOwnedOp, RequireOp>(op) ||
          (isa<memref::StoreOp>(op) && isa<BlockArgument>(op->getOperand(1))))
        op->erase();
    });
    for (auto [number, sum] : llvm::enumerate(sums)) {
      auto copy = mapping.lookup(sum.getResult()).getDefiningOp<MeetOp>();
      builder.setInsertionPoint(copy);
      store(copy.getPart(), totals, number, slot);
      copy.replaceAllUsesWith(copy.getPart());
      copy.erase();
    }
  });
}

/// With `side` 1, each PE adds up its own part and those after it along `dim`.
/// With -1, it takes the first PE's total, so that all have the same digits.
void SumMeeting::relay(unsigned dim, int64_t side) {
  int64_t rounds = std::min<int64_t>(
      llvm::divideCeil(entry.getAs<DenseI64ArrayAttr>("span")[dim],
                       entry.getAs<DenseI64ArrayAttr>("tile")[dim]),
      pesAlong(kernel, dim) - 1);
  if (rounds == 0)
    return;
  Value own = totals;
  if (side > 0 && rounds > 1) {
    own = parts = parts ? parts : buffer("own_parts");
    forEachSlot([&](Value slot) {
      for (size_t sum = 0; sum < sums.size(); ++sum)
        store(load(totals, sum, slot), own, sum, slot);
    });
  }
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto repeat =
      scf::ForOp::create(builder, number(0), number(rounds), number(1));
  OpBuilder::InsertionGuard after(builder);
  builder.setInsertionPointToStart(repeat.getBody());
  std::array<int64_t, kGridRank> source{};
  source[dim] = side;
  received = received ? received : buffer("parts_next_door");
  csl_stencil::TransferOp::createShift(builder, builder.getLoc(), source,
                                       totals, received);
  forEachSlot([&](Value slot) {
    Value other = slotNextDoor(dim, side, slot);
    auto branch = scf::IfOp::create(
        builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::sge,
                                       other, number(0)));
    builder.setInsertionPoint(branch.thenYield());
    for (size_t sum = 0; sum < sums.size(); ++sum) {
      Value total = load(received, sum, other);
      if (side > 0)
        total = arith::AddFOp::create(builder, load(own, sum, slot), total);
      store(total, totals, sum, slot);
    }
  });
}

void SumMeeting::meetWindows() {
  if (sums.empty())
    return;
  slots = mostSlotsOf(table);
  words =
      1 + llvm::any_of(sums, [](MeetOp sum) { return sum.getType().isF64(); });
  totals = buffer("window_sums");
  computeParts();
  for (int64_t side : {1, -1})
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      relay(dim, side);
  for (auto [number, sum] : llvm::enumerate(sums)) {
    builder.setInsertionPoint(sum);
    sum.replaceAllUsesWith(load(totals, number, list.getInductionVar()));
  }
  for (MeetOp sum : sums)
    sum.erase();
}

/// The result of the outermost loop that carries `sum` and does nothing else
/// with it, as for a misfit. Till then each PE can keep its own part.
static OpResult outermostSumOf(OpResult sum) {
  Operation *list = sum.getOwner();
  // A double takes the float sum of each step.
  Value widened;
  if (sum.hasOneUse() && isa<arith::ExtFOp>(*sum.user_begin()) &&
      matchPattern(cast<scf::ForOp>(list).getTiedLoopInit(sum)->get(),
                   m_AnyZeroFloat()))
    widened = sum.user_begin()->getResult(0);
  // A chain with more updates also adds another of the list's sums, which would
  // be whole already, and so count once for each PE.
  std::optional<UpdateChain> own =
      updatesOf(cast<scf::ForOp>(list), sum.getResultNumber());
  OpResult outermost = sum;
  for (auto loop = list->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>())
    for (OpResult result : loop.getResults()) {
      // The all-reduce has the list's type, which a narrower total cannot hold.
      if (result.getType() != sum.getType() &&
          !(sum.getType().isF32() && result.getType().isF64()))
        continue;
      std::optional<UpdateChain> chain =
          updatesOf(loop, result.getResultNumber());
      if (chain && chain->combiner() == Combiner::Add &&
          llvm::all_of(chain->updates, [&](const Update &update) {
            return chain->carriers.contains(sum)
                       ? list->isAncestor(update.site) && own &&
                             own->updates.size() == chain->updates.size()
                       : update.value == widened && widened.hasOneUse();
          }))
        outermost = result;
    }
  return outermost;
}

/// Has `own` gather a PE's part of a sum of `type`, and then adds up the parts.
static void reduceOverPes(OpResult own, Type type, Location loc) {
  auto loop = cast<scf::ForOp>(own.getOwner());
  ImplicitLocOpBuilder builder(loc, loop);
  OpOperand *init = loop.getTiedLoopInit(own);
  Value start = init->get();
  init->set(buildIdentity(builder, loc, Combiner::Add, own.getType()));
  auto uses = llvm::to_vector(llvm::make_pointer_range(own.getUses()));
  builder.setInsertionPointAfter(loop);
  bool isWider = own.getType() != type;
  Value part =
      isWider ? Value(arith::TruncFOp::create(builder, type, own)) : own;
  Value total =
      csl_stencil::AllReduceOp::create(
          builder, type, part,
          builder.getArrayAttr(builder.getAttr<CombinerAttr>(Combiner::Add)))
          .getResult(0);
  if (isWider)
    total = arith::ExtFOp::create(builder, own.getType(), total);
  total = buildCombination(builder, loc, Combiner::Add, start, total);
  for (OpOperand *use : uses)
    use->set(total);
}

/// Each point adds to the loop's sums on the first of its PEs.
void SumMeeting::reduceResults() {
  if (list.getNumResults() == 0)
    return;
  auto ends = llvm::map_to_vector(list.getResults(), outermostSumOf);
  if (Operation *yield = list.getBody()->getTerminator();
      entry.contains("span")) {
    builder.setInsertionPoint(yield);
    Value slot = list.getInductionVar(), west = slotNextDoor(0, -1, slot);
    Value isFirst = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::slt,
        arith::MaxSIOp::create(builder, west, slotNextDoor(1, -1, slot)),
        arith::ConstantIndexOp::create(builder, 0));
    for (auto [next, old] :
         llvm::zip_equal(yield->getOpOperands(), list.getRegionIterArgs()))
      next.set(arith::SelectOp::create(builder, isFirst, next.get(), old));
  }
  for (auto [end, type] : llvm::zip_equal(ends, list.getResultTypes()))
    reduceOverPes(end, type, list.getLoc());
}

namespace {
struct MeetSums : stencil::impl::MeetSumsPassBase<MeetSums> {
  void runOnOperation() override {
    for (scf::ForOp list : slotLoopsOf(getOperation())) {
      SumMeeting meeting(list);
      meeting.meetWindows();
      meeting.reduceResults();
    }
  }
};
} // namespace
