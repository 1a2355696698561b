#include "lowering/raise/OwnedPoints.h"

#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/FormulaWriter.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Trips.h"
#include "lowering/raise/PointBody.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stencil;

constexpr size_t kMostCells = 1024;

namespace {
/// Point `p` has the elements at `p + shift` on `axis`.
struct ListAxis {
  int64_t axis, shift;
  bool operator==(const ListAxis &) const = default;
};

/// The loops over one list. They have the same bounds, and share its arrays.
class OwnedList {
public:
  OwnedList(func::FuncOp function, ArrayRef<scf::ForOp> loops,
            const DenseSet<Value> &steady);

  /// Empty if the list can be given to its owners.
  StringRef findObstacle();
  void rewrite(int64_t number);

private:
  bool isInList(Operation *op) const;
  void findListedArrays();
  bool addCells(PointBody &body, Access access);
  bool isServable(Operation *op, scf::ForOp loop) const;
  void moveChecksToHost(PointBody &body);
  void rewriteAccesses(PointBody &body, Value slot);
  SmallVector<OpOperand *> usesOfHostValues(PointBody &body);
  DictionaryAttr describe(int64_t first, int64_t end);

  func::FuncOp function;
  Builder builder;
  std::vector<PointBody> bodies;
  FormulaWriter formulas;
  llvm::MapVector<Value, ListAxis> listed;
  DenseSet<Value> partial;
  /// The formulas of the x and y of each cell that a point may touch.
  SetVector<std::pair<int64_t, int64_t>> cells;
  /// The formulas of what the host passes for each point.
  SetVector<int64_t> values;
  SmallVector<Attribute> checks;
};
} // namespace

OwnedList::OwnedList(func::FuncOp function, ArrayRef<scf::ForOp> loops,
                     const DenseSet<Value> &steady)
    : function(function), builder(function), formulas(function) {
  for (scf::ForOp loop : loops)
    bodies.emplace_back(loop, steady);
}

bool OwnedList::isInList(Operation *op) const {
  return llvm::is_contained(
      llvm::map_range(bodies, std::mem_fn(&PointBody::loop)), listAround(op));
}

/// `index` without the clamp that makes it harmless when a check has failed.
static Value unclamped(Value index, int64_t extent) {
  auto upper = index.getDefiningOp<arith::MinSIOp>();
  if (!upper || getConstantIntValue(upper.getRhs()) != extent - 1)
    return index;
  auto lower = upper.getLhs().getDefiningOp<arith::MaxSIOp>();
  return lower && isZeroInteger(lower.getRhs()) ? lower.getLhs()
                                                : upper.getLhs();
}

static std::optional<ListAxis> listAxisOf(Access access) {
  LinearForm point =
      LinearForm::atom(listAround(access.operation()).getInductionVar());
  for (auto [axis, index] : llvm::enumerate(access.indices()))
    if (LinearForm shift =
            linearFormOf(unclamped(index, access.type().getDimSize(axis))) -
            point;
        shift.isConstant())
      return ListAxis{int64_t(axis), shift.constant};
  return std::nullopt;
}

/// The arguments of which each point has elements of its own, and that no other
/// code on the device touches.
void OwnedList::findListedArrays() {
  for (BlockArgument array : function.getArguments()) {
    auto type = dyn_cast<MemRefType>(array.getType());
    if (!type || isDistributed(type) ||
        function.getArgAttr(array.getArgNumber(), attr::kGhosts))
      continue;
    std::optional<ListAxis> common;
    bool isListed = llvm::all_of(array.getUsers(), [&](Operation *user) {
      if (isa<HostOp>(user))
        return true;
      std::optional<ListAxis> own = Access(user) && isInList(user)
                                        ? listAxisOf(Access(user))
                                        : std::nullopt;
      return own && own == (common = common ? common : own);
    });
    if (isListed && common)
      listed[array] = *common;
  }
}

bool OwnedList::addCells(PointBody &body, Access access) {
  SetVector<Operation *> window;
  std::array<Value, kGridRank> cell = cellOf(access);
  if (llvm::any_of(cell, [&](Value index) {
        return index && !body.isPlace(index, window);
      }))
    return false;
  SmallVector<std::pair<Value, int64_t>> counters;
  std::function<void(size_t)> visit = [&](size_t depth) {
    if (depth == window.size()) {
      formulas.setCounters(body.loop.getInductionVar(), counters);
      auto coordinate = [&](unsigned dim) {
        return formulas.formulaOfSum(
            cell[dim], cell[dim] ? gridOf(access.type()).getOrigin()[dim] : 0);
      };
      int64_t x = coordinate(0);
      cells.insert({x, coordinate(1)});
      return;
    }
    auto loop = cast<scf::ForOp>(window[depth]);
    for (int64_t at = linearFormOf(loop.getLowerBound()).constant;
         at <= *lastCounterOf(loop) && cells.size() <= kMostCells;
         at += linearFormOf(loop.getStep()).constant) {
      counters.emplace_back(loop.getInductionVar(), at);
      visit(depth + 1);
      counters.pop_back();
    }
  };
  visit(0);
  return cells.size() <= kMostCells;
}

/// Whether `op` leaves nothing that a PE without the point would need.
bool OwnedList::isServable(Operation *op, scf::ForOp loop) const {
  Access access(op);
  if (!access)
    return isa<scf::ForOp, scf::IfOp, memref::AllocaOp, RequireOp>(op) ||
           isMemoryEffectFree(op);
  return !access.isStore() || isDistributed(access.type()) ||
         listed.contains(access.buffer()) ||
         (access.buffer().getDefiningOp<memref::AllocaOp>() &&
          isDefinedIn(access.buffer(), loop));
}

/// The dimensions along which some array of `function` is spread.
static std::array<bool, kGridRank> dimensionsOf(func::FuncOp function) {
  std::array<bool, kGridRank> isUsed{};
  for (Value buffer : buffersOf(function))
    for (auto [used, axis] : llvm::zip_equal(
             isUsed, gridOf(cast<MemRefType>(buffer.getType())).getAxes()))
      used |= axis != kReplicated;
  return isUsed;
}

StringRef OwnedList::findObstacle() {
  findListedArrays();
  std::array<bool, kGridRank> dimensions = dimensionsOf(function);
  for (PointBody &body : bodies) {
    scf::ForOp loop = body.loop;
    if (!isOneInteger(loop.getStep()) ||
        !body.isKnownToHost(loop.getLowerBound()) ||
        !body.isKnownToHost(loop.getUpperBound()))
      return "its bounds change as the region runs";
    if (loop.getNumResults() ||
        loop.getBody()
            ->walk([&](Operation *op) {
              return WalkResult(success(isServable(op, loop)));
            })
            .wasInterrupted())
      return "other code in the region uses its results";
    for (Access access : accessesIn(loop)) {
      if (!isDistributed(access.type()))
        continue;
      if (scaleOf(access.type()) != kFinest ||
          !llvm::equal(
              cellOf(access), dimensions,
              [](Value index, bool isUsed) { return bool(index) == isUsed; }))
        return "it touches an array that does not span the grid";
      if (!addCells(body, access))
        return "its places change as the region runs";
    }
  }
  if (cells.empty())
    return "it touches no distributed array";
  if (cells.size() == 1)
    return "";
  for (PointBody &body : bodies)
    for (Access access : accessesIn(body.loop))
      if (access.isStore() && listed.contains(access.buffer()))
        partial.insert(access.buffer());
  for (PointBody &body : bodies)
    if (body.whyIndivisible(partial))
      return "a point combines several cells in a way that is not a weighted "
             "sum";
  return "";
}

/// The host makes a check for each point, if it can tell whether it is reached.
void OwnedList::moveChecksToHost(PointBody &body) {
  SmallVector<scf::ForOp> around;
  for (Operation *op = body.loop; (op = op->getParentOp()) != function;) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !body.isKnownToHost(loop.getLowerBound()) ||
        !body.isKnownToHost(loop.getUpperBound()))
      return;
    around.push_back(loop);
  }
  for (RequireOp check :
       llvm::make_early_inc_range(body.loop.getOps<RequireOp>())) {
    if (!body.isKnownToHost(check.getCondition()))
      continue;
    ImplicitLocOpBuilder here(check.getLoc(), check);
    Value holds = check.getCondition();
    for (scf::ForOp loop : around)
      holds = here.createOrFold<arith::OrIOp>(
          holds, here.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                                  loop.getLowerBound(),
                                                  loop.getUpperBound()));
    checks.push_back(builder.getDictionaryAttr(
        {{"formula", builder.getI64IntegerAttr(formulas.formulaOf(holds))},
         {"message", check.getMessageAttr()},
         {"at", LocationAttr(check.getLoc())}}));
    check.erase();
  }
}

/// The uses on the device of the integers that the host computes for a point.
/// The device must see the same cells as the host, and is spared the work.
SmallVector<OpOperand *> OwnedList::usesOfHostValues(PointBody &body) {
  SmallVector<OpOperand *> uses;
  auto isPassed = [&](Value value) {
    return !isa<FloatType>(value.getType()) && body.isKnownToHost(value) &&
           !matchPattern(value, m_Constant()) &&
           (value.getType().isIndex() ||
            value.getType().getIntOrFloatBitWidth() <= 32);
  };
  body.loop.getBody()->walk([&](Operation *op) {
    if (op->getNumResults() == 1 && !op->getNumRegions() &&
        isPassed(op->getResult(0)))
      return;
    Access access(op);
    auto own = access ? listed.find(access.buffer()) : listed.end();
    for (OpOperand &use : op->getOpOperands())
      if (isPassed(use.get()) &&
          (own == listed.end() ||
           use.getOperandNumber() !=
               access.indices().getBeginOperandIndex() + own->second.axis))
        uses.push_back(&use);
  });
  return uses;
}

void OwnedList::rewriteAccesses(PointBody &body, Value slot) {
  bool isAlone = cells.size() == 1;
  for (Access access : accessesIn(body.loop)) {
    if (auto own = listed.find(access.buffer()); own != listed.end())
      access.setIndex(own->second.axis, slot);
    if (!isDistributed(access.type()))
      continue;
    ImplicitLocOpBuilder here(access->getLoc(), access.operation());
    if (access.isStore())
      StoreOwnedOp::create(here, access->getOperand(0), access.buffer(),
                           access.indices(), isAlone);
    else
      access->replaceAllUsesWith(
          LoadOwnedOp::create(here, access.type().getElementType(),
                              access.buffer(), access.indices(), isAlone));
    access->erase();
  }
}

DictionaryAttr OwnedList::describe(int64_t first, int64_t end) {
  auto pairs = llvm::map_to_vector(cells, [&](auto cell) -> Attribute {
    return builder.getDenseI64ArrayAttr({cell.first, cell.second});
  });
  return builder.getDictionaryAttr(
      {{"first", builder.getI64IntegerAttr(first)},
       {"end", builder.getI64IntegerAttr(end)},
       {"cells", builder.getArrayAttr(pairs)},
       {"values", builder.getDenseI64ArrayAttr(values.getArrayRef())},
       {"checks", builder.getArrayAttr(checks)}});
}

static Value fromWord(ImplicitLocOpBuilder &builder, Value word, Type type) {
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, type, word);
  return type == word.getType() ? word
                                : arith::TruncIOp::create(builder, type, word);
}

void OwnedList::rewrite(int64_t number) {
  scf::ForOp leader = bodies.front().loop;
  int64_t first = formulas.formulaOf(leader.getLowerBound());
  int64_t end = formulas.formulaOf(leader.getUpperBound());
  std::optional<int64_t> points = constantTripCount(leader);
  SmallVector<SmallVector<std::pair<OpOperand *, int64_t>>> passed;
  for (PointBody &body : bodies) {
    formulas.setCounters(body.loop.getInductionVar());
    moveChecksToHost(body);
    passed.emplace_back();
    for (OpOperand *use : usesOfHostValues(body)) {
      int64_t formula = formulas.formulaOf(use->get());
      values.insert(formula);
      passed.back().emplace_back(use,
                                 llvm::find(values, formula) - values.begin());
    }
  }
  function->setAttr(attr::kFormulas, formulas.list());

  // Until memory is shared out, there is one slot.
  NamedAttrList entry(describe(first, end));
  if (points)
    entry.set("points", builder.getI64IntegerAttr(*points));
  std::ignore = function.insertArgument(
      function.getNumArguments(),
      MemRefType::get({1 + std::ssize(values)}, builder.getI32Type()),
      builder.getDictionaryAttr(
          {{attr::kName, builder.getStringAttr("own_points")},
           {attr::kListTable, entry.getDictionary(builder.getContext())}}),
      leader.getLoc());
  Value table = function.getArguments().back();

  for (auto [body, uses] : llvm::zip_equal(bodies, passed)) {
    scf::ForOp loop = body.loop;
    ImplicitLocOpBuilder here(loop.getLoc(), loop);
    Value slot = loop.getInductionVar(),
          zero = arith::ConstantIndexOp::create(here, 0);
    loop.setLowerBound(zero);
    loop.setUpperBound(fromWord(here, memref::LoadOp::create(here, table, zero),
                                slot.getType()));
    loop->setAttr(attr::kList, builder.getI64IntegerAttr(number));
    loop->setAttr(attr::kLikelyTrips, builder.getI64IntegerAttr(1));
    here.setInsertionPointToStart(loop.getBody());
    for (auto [use, place] : uses) {
      Value at = (LinearForm::atom(slot) * std::ssize(values) + (1 + place))
                     .build(here, loop.getLoc());
      use->set(fromWord(here, memref::LoadOp::create(here, table, at),
                        use->get().getType()));
    }
    rewriteAccesses(body, slot);
  }

  for (auto [array, along] : listed) {
    auto type = cast<MemRefType>(array.getType());
    function.setArgAttr(
        cast<BlockArgument>(array).getArgNumber(), attr::kList,
        builder.getDictionaryAttr(
            {{"number", builder.getI64IntegerAttr(number)},
             {"axis", builder.getI64IntegerAttr(along.axis)},
             {"shift", builder.getI64IntegerAttr(along.shift)},
             {"extent", builder.getI64IntegerAttr(type.getDimSize(along.axis))},
             {"partial", builder.getBoolAttr(partial.contains(array))}}));
    SmallVector<int64_t> shape(type.getShape());
    shape[along.axis] = 1;
    array.setType(type.clone(shape));
  }
  updateSignature(function);
}

/// The loops that have the same bounds and step along a common array.
static SmallVector<SmallVector<scf::ForOp>> listsIn(func::FuncOp function) {
  llvm::EquivalenceClasses<Operation *> sharing;
  llvm::MapVector<Operation *, SmallVector<scf::ForOp>> lists;
  SmallVector<scf::ForOp> loops;
  DenseMap<Value, scf::ForOp> firstUsers;
  function.walk([&](scf::ForOp loop) {
    if (!loop->hasAttr(attr::kList))
      return;
    loops.push_back(loop);
    sharing.insert(loop);
    for (Access access : accessesIn(loop)) {
      if (!listAxisOf(access))
        continue;
      scf::ForOp other =
          firstUsers.try_emplace(access.buffer(), loop).first->second;
      if (linearFormOf(other.getLowerBound()) ==
              linearFormOf(loop.getLowerBound()) &&
          linearFormOf(other.getUpperBound()) ==
              linearFormOf(loop.getUpperBound()))
        sharing.unionSets(other, loop);
    }
  });
  for (scf::ForOp loop : loops)
    lists[sharing.getLeaderValue(loop)].push_back(loop);
  return llvm::to_vector(llvm::make_second_range(lists));
}

void stencil::giveListsToOwners(func::FuncOp function) {
  SmallVector<SmallVector<scf::ForOp>> lists = listsIn(function);
  if (lists.empty())
    return;
  DenseSet<Value> steady;
  for (BlockArgument array : function.getArguments())
    if (isa<MemRefType>(array.getType()) &&
        !function.getArgAttr(array.getArgNumber(), attr::kGhosts))
      steady.insert(array);
  for (Value buffer : buffersWrittenIn(function))
    for (Value root : rootsOf(buffer))
      steady.erase(root);

  int64_t served = 0;
  for (ArrayRef<scf::ForOp> loops : lists) {
    OwnedList list(function, loops, steady);
    StringRef obstacle = list.findObstacle();
    if (obstacle.empty())
      list.rewrite(served++);
    for (scf::ForOp loop : obstacle.empty() ? ArrayRef<scf::ForOp>() : loops)
      loop->setAttr(attr::kList,
                    StringAttr::get(function.getContext(), obstacle));
  }
  for (Attribute entry : entriesOf(function, attr::kFormulas))
    if (auto formula = cast<DictionaryAttr>(entry);
        formula.getAs<StringAttr>("op") == "element")
      function.setArgAttr(formula.getAs<IntegerAttr>("argument").getInt(),
                          attr::kHostReads,
                          UnitAttr::get(function.getContext()));
}
