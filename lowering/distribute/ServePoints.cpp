#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Updates.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/Stations.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_SERVEPOINTSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// A `stencil.load_owned` or a `stencil.store_owned`.
struct OwnedAccess {
  Operation *op;

  bool isStore() const { return isa<StoreOwnedOp>(op); }
  Value array() const { return op->getOperand(isStore() ? 1 : 0); }
  OperandRange indices() const {
    return op->getOperands().drop_front(isStore() ? 2 : 1);
  }
  csl_stencil::TileAttr tile() const {
    return csl_stencil::tileOf(cast<MemRefType>(array().getType()));
  }
  /// Null along a dimension of one PE.
  Value indexAlong(unsigned dim) const {
    int64_t axis = tile().getGrid().getAxes()[dim];
    return axis == kReplicated ? nullptr : indices()[axis];
  }
  /// Where `index` lies among the PE's own points.
  LinearForm placeOf(ImplicitLocOpBuilder &builder, Value index,
                     unsigned dim) const {
    Tiling tiling{};
    if (auto fold =
            op->getParentOfType<func::FuncOp>()->getAttrOfType<IntegerAttr>(
                attr::kFold))
      tiling.fold = fold.getInt();
    Value position =
        Stations(builder, builder.getLoc(), tiling, dim).position();
    return linearFormOf(index) + tile().getGrid().getOrigin()[dim] -
           linearFormOf(position) * tile().getSize()[dim];
  }
  bool isInLineWith(OwnedAccess other, unsigned dim) const {
    return linearFormOf(indexAlong(dim)) + tile().getGrid().getOrigin()[dim] ==
           linearFormOf(other.indexAlong(dim)) +
               other.tile().getGrid().getOrigin()[dim];
  }
};
} // namespace

static SmallVector<OwnedAccess> ownedAccessesIn(Operation *root) {
  SmallVector<OwnedAccess> accesses;
  root->walk([&](Operation *op) {
    if (isa<LoadOwnedOp, StoreOwnedOp>(op))
      accesses.push_back({op});
  });
  return accesses;
}

/// Whether `term` is a product with a cell that `loop` reads.
static bool isMultipleOfCell(Value term, scf::ForOp loop) {
  Operation *op = term.getDefiningOp();
  if (!op || !loop->isAncestor(op))
    return false;
  if (isa<arith::DivFOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp>(op))
    return isMultipleOfCell(op->getOperand(0), loop);
  return isa<LoadOwnedOp>(op) ||
         (isa<arith::MulFOp>(op) &&
          llvm::any_of(op->getOperands(), [&](Value factor) {
            return isMultipleOfCell(factor, loop);
          }));
}

/// Whether `loop` does nothing on a PE that lacks the line of `access` along
/// `dim`.
static bool needsLine(scf::ForOp loop, OwnedAccess access, unsigned dim) {
  if (!isHoistable(access.indexAlong(dim), loop) ||
      !llvm::all_of(
          ownedAccessesIn(loop),
          [&](OwnedAccess other) { return other.isInLineWith(access, dim); }) ||
      loop.walk([](Operation *op) {
            return WalkResult(failure(isa<memref::StoreOp, RequireOp>(op)));
          })
          .wasInterrupted())
    return false;
  return llvm::all_of(llvm::seq(loop.getNumResults()), [&](unsigned number) {
    std::optional<UpdateChain> chain = updatesOf(loop, number);
    return chain && chain->combiner() == Combiner::Add &&
           llvm::all_of(chain->updates, [&](const Update &update) {
             return isMultipleOfCell(update.value, loop);
           });
  });
}

/// Runs `op` only if `holds`. Otherwise its results are `others`.
static void guard(Operation *op, Value holds, ValueRange others) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto branch =
      scf::IfOp::create(builder, op->getResultTypes(), holds, !others.empty());
  op->replaceAllUsesWith(branch);
  op->moveBefore(branch.thenBlock(), branch.thenBlock()->begin());
  if (others.empty())
    return;
  builder.setInsertionPointAfter(op);
  scf::YieldOp::create(builder, op->getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, others);
}

/// Tests each coordinate as far out in the window's loops as it can be.
static void testOwnership(scf::ForOp list) {
  struct Test {
    OwnedAccess access;
    unsigned dim;
  };
  llvm::MapVector<Operation *, SmallVector<Test, 2>> tests;
  for (OwnedAccess access : ownedAccessesIn(list))
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      if (access.op->hasAttr("surely") || !access.indexAlong(dim))
        continue;
      Operation *guarded = access.op;
      for (auto loop = access.op->getParentOfType<scf::ForOp>(); loop != list;
           loop = loop->getParentOfType<scf::ForOp>())
        if (needsLine(loop, access, dim))
          guarded = loop;
      if (!llvm::is_contained(
              llvm::map_range(tests[guarded], std::mem_fn(&Test::dim)), dim))
        tests[guarded].push_back({access, dim});
    }

  // Each index is read before a guard hides the values that it comes from.
  SmallVector<Value> conditions;
  for (auto &[op, own] : tests) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value holds;
    for (auto [access, dim] : own) {
      Value index = hoist(builder, access.indexAlong(dim), op);
      Value place =
          access.placeOf(builder, index, dim).build(builder, op->getLoc());
      Value isHere =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, place,
                                arith::ConstantIndexOp::create(
                                    builder, access.tile().getSize()[dim]));
      holds = holds ? arith::AndIOp::create(builder, holds, isHere) : isHere;
    }
    conditions.push_back(holds);
  }
  for (auto [op, holds] :
       llvm::zip_equal(llvm::make_first_range(tests), conditions)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    SmallVector<Value> others;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      others = loop.getInitArgs();
    else if (op->getNumResults())
      others = {arith::ConstantOp::create(
          builder, builder.getZeroAttr(op->getResultTypes()[0]))};
    guard(op, holds, others);
  }
}

static void pointAtTile(OwnedAccess access) {
  ImplicitLocOpBuilder builder(access.op->getLoc(), access.op);
  csl_stencil::TileAttr tile = access.tile();
  SmallVector<Value> indices(access.indices());
  for (auto [dim, axis] : llvm::enumerate(tile.getGrid().getAxes())) {
    if (axis == kReplicated)
      continue;
    LinearForm place = tile.getSize()[dim] == 1
                           ? 0
                           : access.placeOf(builder, indices[axis], dim);
    indices[axis] =
        (place + tile.getBefore()[dim]).build(builder, builder.getLoc());
  }
  if (access.isStore())
    memref::StoreOp::create(builder, access.op->getOperand(0), access.array(),
                            indices);
  else
    access.op->replaceAllUsesWith(
        memref::LoadOp::create(builder, access.array(), indices));
  access.op->erase();
}

/// The host hears only of a check that fails on every PE.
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
    if (!statement.getLogged())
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
  /// The most points that the list can have.
  int64_t length(func::FuncOp function) const;
};
} // namespace

int64_t ListStorage::length(func::FuncOp function) const {
  auto known = dyn_cast_or_null<IntegerAttr>(entry.get("points"));
  int64_t most = known ? known.getInt() : INT32_MAX;
  for (BlockArgument array : llvm::make_first_range(arrays))
    most = std::min(most, function
                              .getArgAttrOfType<DictionaryAttr>(
                                  array.getArgNumber(), attr::kList)
                              .getAs<IntegerAttr>("extent")
                              .getInt());
  return std::max<int64_t>(most, 1);
}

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
    auto fabric =
        function->getAttrOfType<DenseI64ArrayAttr>(csl_stencil::kFabricAttr);
    int64_t room =
        std::max<int64_t>(freeBytesOf(function, factsOf(chip)), 0) / 2;
    auto order = llvm::to_vector(llvm::make_pointer_range(lists));
    llvm::stable_sort(order, [&](ListStorage *a, ListStorage *b) {
      return a->length(function) * a->slotBytes() <
             b->length(function) * b->slotBytes();
    });
    for (auto [served, list] : llvm::enumerate(order)) {
      int64_t length = list->length(function), bytes = list->slotBytes();
      int64_t slots =
          std::min(length, 1 + room / int64_t(order.size() - served) / bytes);
      room -= (slots - 1) * bytes;
      Builder builder(function);
      ArrayRef<int64_t> tile = cast<DenseI64ArrayAttr>(list->entry.get("tile"));
      int64_t cells = std::ssize(cast<ArrayAttr>(list->entry.get("cells")));
      for (scf::ForOp loop : loops) {
        if (loop->getAttrOfType<IntegerAttr>(attr::kList).getInt() !=
            list - lists.data())
          continue;
        // As if the points were spread evenly.
        int64_t copies = llvm::divideCeil(cells, tile[0] * tile[1]);
        loop->setAttr(attr::kLikelyTrips,
                      builder.getI64IntegerAttr(std::min<int64_t>(
                          slots, llvm::divideCeil(length * copies,
                                                  fabric[0] * fabric[1]))));
      }
      setSlots(function, *list, slots);
    }
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<scf::ForOp> loops;
    function.walk([&](scf::ForOp loop) {
      if (loop->hasAttrOfType<IntegerAttr>(attr::kList))
        loops.push_back(loop);
      if (auto why = loop->getAttrOfType<StringAttr>(attr::kList))
        (emitWarning(loop.getLoc(), "every PE goes through all of this list at "
                                    "each step, since ")
         << why.getValue())
                .attachNote()
            << "a PE serves only its own points if their places are read from "
               "arrays that the region does not change, and each point adds to "
               "its cells, or stores their weighted sum to an array that only "
               "such loops use";
    });
    SmallVector<ListStorage> lists = storageOf(function);
    if (lists.empty())
      return;
    shareMemory(lists, loops);
    SmallVector<RequireOp> checks;
    for (scf::ForOp loop : loops) {
      testOwnership(loop);
      llvm::for_each(ownedAccessesIn(loop), pointAtTile);
      loop.walk([&](RequireOp check) { checks.push_back(check); });
    }
    shareFailures(function, checks);
  }
};
} // namespace
