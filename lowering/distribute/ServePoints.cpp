#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/OwnedAccess.h"
#include "lowering/distribute/PointTables.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_SERVEPOINTSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// The host reads the status of one PE only, so a check that fails on any PE
/// must be made to fail on all.
static void shareFailures(func::FuncOp function, ArrayRef<RequireOp> checks) {
  if (checks.empty())
    return;
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value no = arith::ConstantOp::create(builder, builder.getF32FloatAttr(0));
  Value yes = arith::ConstantOp::create(builder, builder.getF32FloatAttr(1));
  Value failed = memref::AllocOp::create(
      builder, withName(builder.getLoc(), "failed"),
      MemRefType::get({std::ssize(checks)}, no.getType()));
  SmallVector<Value> places;
  for (size_t place = 0; place < checks.size(); ++place) {
    places.push_back(arith::ConstantIndexOp::create(builder, place));
    memref::StoreOp::create(builder, no, failed, places.back());
  }

  SmallVector<Operation *> exits{function.front().getTerminator()};
  for (HostOp statement : hostStatementsIn(function))
    if (!statement.getLogged() && statement.getStatement() != kMovesWindow)
      exits.push_back(statement);
  for (Operation *exit : exits) {
    builder.setInsertionPoint(exit);
    auto own = llvm::map_to_vector(places, [&](Value place) -> Value {
      return memref::LoadOp::create(builder, failed, place);
    });
    auto anywhere = csl_stencil::AllReduceOp::create(
        builder, ValueRange(own).getTypes(), own,
        builder.getArrayAttr(SmallVector<Attribute>(
            own.size(), builder.getAttr<CombinerAttr>(Combiner::MaxFloat))));
    for (auto [flag, check] : llvm::zip_equal(anywhere.getResults(), checks))
      RequireOp::create(
          builder, check->getLoc(),
          arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, flag, no),
          RequireOp(check).getMessage());
  }
  for (auto [check, place] : llvm::zip_equal(checks, places)) {
    builder.setInsertionPoint(check);
    auto branch = scf::IfOp::create(builder, check->getOperand(0),
                                    /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.elseBlock());
    memref::StoreOp::create(builder, yes, failed, place);
    check->erase();
  }
}

namespace {
/// The arguments that grow with a list's slots.
struct ListStorage {
  BlockArgument table;
  NamedAttrList entry;
  /// Each array, with its axis of slots.
  SmallVector<std::pair<BlockArgument, int64_t>> arrays;

  int64_t valueCount() const {
    return cast<DenseI64ArrayAttr>(entry.get("values")).size();
  }
  int64_t slotBytes() const {
    int64_t bytes = bytesOf(getElementTypeOrSelf(table), valueCount());
    for (BlockArgument array : llvm::make_first_range(arrays))
      bytes += bytesOf(storageTypeOf(getElementTypeOrSelf(array)),
                       cast<MemRefType>(array.getType()).getNumElements());
    return std::max<int64_t>(bytes, 1);
  }
  int64_t length() const { return mostSlotsOf(table); }
};
} // namespace

static SmallVector<ListStorage> storageOf(func::FuncOp function) {
  SmallVector<ListStorage> lists;
  for (BlockArgument table : function.getArguments())
    if (auto entry = function.getArgAttrOfType<DictionaryAttr>(
            table.getArgNumber(), attr::kListTable))
      lists.push_back({table, entry});
  for (BlockArgument array : function.getArguments()) {
    unsigned number = array.getArgNumber();
    if (auto entry =
            function.getArgAttrOfType<DictionaryAttr>(number, attr::kList))
      lists[entry.getAs<IntegerAttr>("number").getInt()].arrays.emplace_back(
          array, entry.getAs<IntegerAttr>("axis").getInt() +
                     (function.getArgAttr(number, attr::kPairs) ? 1 : 0));
  }
  return lists;
}

static void setSlots(func::FuncOp function, ListStorage &list, int64_t slots) {
  auto resize = [](BlockArgument array, int64_t axis, int64_t extent) {
    auto type = cast<MemRefType>(array.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[axis] = extent;
    array.setType(type.clone(shape));
  };
  for (auto [array, axis] : list.arrays)
    resize(array, axis, slots);
  resize(list.table, 0, 1 + slots * list.valueCount());
  list.entry.set("slots", Builder(function).getI64IntegerAttr(slots));
  list.entry.erase("points");
  list.entry.erase("depth");
  function.setArgAttr(list.table.getArgNumber(), attr::kListTable,
                      list.entry.getDictionary(function.getContext()));
  updateSignature(function);
}

namespace {
struct ServePoints : stencil::impl::ServePointsPassBase<ServePoints> {
  using ServePointsPassBase::ServePointsPassBase;

  /// Each list gets a slot for every point, or else an equal share of half of
  /// the free memory. The other half is for vector code.
  void shareMemory(MutableArrayRef<ListStorage> lists,
                   ArrayRef<scf::ForOp> loops) {
    func::FuncOp function = getOperation();
    int64_t room =
        std::max<int64_t>(freeBytesOf(function, factsOf(chip)), 0) / 2;
    auto order = llvm::to_vector(llvm::make_pointer_range(lists));
    llvm::stable_sort(order, [&](ListStorage *a, ListStorage *b) {
      return a->length() * a->slotBytes() < b->length() * b->slotBytes();
    });
    for (auto [served, list] : llvm::enumerate(order)) {
      int64_t length = list->length(), bytes = list->slotBytes();
      int64_t likely = likelyPointsOf(list->table);
      int64_t slots =
          std::min(length, 1 + room / int64_t(order.size() - served) / bytes);
      for (BlockArgument array : llvm::make_first_range(list->arrays))
        if (auto planned = function.getArgAttrOfType<IntegerAttr>(
                array.getArgNumber(), attr::kSlots))
          slots = std::min({length, planned.getInt(), 1 + 2 * room / bytes});
      // With fewer, every launch would fail.
      if (auto sure = dyn_cast_or_null<IntegerAttr>(list->entry.erase("sure")))
        slots = std::max(slots, llvm::divideCeilSigned(
                                    sure.getInt(), pesAlong(function, 0) *
                                                       pesAlong(function, 1)));
      room = std::max<int64_t>(room - (slots - 1) * bytes, 0);
      for (scf::ForOp loop : loops)
        if (tableOf(loop) == list->table)
          loop->setAttr(attr::kLikelyTrips, Builder(function).getI64IntegerAttr(
                                                std::min(slots, likely)));
      list->entry.set("likely", Builder(function).getI64IntegerAttr(
                                    std::min(length, likely)));
      setSlots(function, *list, slots);
    }
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    warnOfUnservedLists(function);
    SmallVector<scf::ForOp> loops = slotLoopsOf(function);
    llvm::MapVector<BlockArgument, SmallVector<scf::ForOp>> sharing;
    for (scf::ForOp loop : loops)
      sharing[tableOf(loop)].push_back(loop);
    if (optimise)
      for (auto &[table, own] : sharing)
        tabulatePoints(table, own, strict);
    SmallVector<RequireOp> checks;
    for (scf::ForOp loop : loops) {
      llvm::for_each(ownedAccessesIn(loop),
                     std::mem_fn(&OwnedAccess::pointAtTile));
      loop.walk([&](RequireOp check) { checks.push_back(check); });
    }
    shareFailures(function, checks);
    if (loops.empty())
      return;
    leaveArraysOnHost(function);
    SmallVector<ListStorage> lists = storageOf(function);
    shareMemory(lists, loops);
  }
};
} // namespace
