#include "lowering/raise/OwnedPoints.h"

#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/FormulaWriter.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"
#include "lowering/raise/PointBody.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stencil;

constexpr int64_t kMostCells = 1024;

namespace {
/// Point `p` has the elements at `p + shift` on `axis`.
struct ListAxis {
  int64_t axis, shift;
  bool operator==(const ListAxis &) const = default;
};

/// A check for all of a point's window, as a formula.
struct PointCheck {
  int64_t formula;
  StringAttr message;
  Location at;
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
  bool forEachTurn(PointBody &body, ArrayRef<Operation *> window,
                   function_ref<void()> visit);
  std::optional<int64_t> formulaOfCheck(PointBody &body, RequireOp check);
  SmallVector<PointCheck> takeChecks(PointBody &body);
  bool moveToLaunch(PointBody &body, ArrayRef<PointCheck> own);
  void checkOnDevice(scf::ForOp loop, ArrayRef<PointCheck> own,
                     function_ref<Value(ImplicitLocOpBuilder &, int64_t)> word);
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

/// Calls `visit` with the formulas set to each turn of the loops in `window`,
/// unless there are too many.
bool OwnedList::forEachTurn(PointBody &body, ArrayRef<Operation *> window,
                            function_ref<void()> visit) {
  int64_t turns = 1;
  for (Operation *loop : window)
    if ((turns *= *constantTripCount(cast<scf::ForOp>(loop))) > kMostCells)
      return false;
  for (int64_t turn : llvm::seq(turns)) {
    SmallVector<std::pair<Value, int64_t>> counters;
    for (Operation *op : window) {
      auto loop = cast<scf::ForOp>(op);
      int64_t trips = *constantTripCount(loop);
      counters.emplace_back(loop.getInductionVar(),
                            linearFormOf(loop.getLowerBound()).constant +
                                turn % trips *
                                    linearFormOf(loop.getStep()).constant);
      turn /= trips;
    }
    formulas.setCounters(body.loop.getInductionVar(), counters);
    visit();
  }
  formulas.setCounters(body.loop.getInductionVar());
  return true;
}

bool OwnedList::addCells(PointBody &body, Access access) {
  SetVector<Operation *> window;
  std::array<Value, kGridRank> cell = cellOf(access);
  auto coordinate = [&](unsigned dim) {
    return formulas.formulaOfSum(
        cell[dim], cell[dim] ? gridOf(access.type()).getOrigin()[dim] : 0);
  };
  auto isPlace = [&](Value index) {
    return !index || body.isPlace(index, window);
  };
  return llvm::all_of(cell, isPlace) &&
         forEachTurn(body, window.getArrayRef(), [&] {
           int64_t x = coordinate(0);
           cells.insert({x, coordinate(1)});
         });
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

/// Whether `check` holds wherever a point reaches it, if the host can tell.
std::optional<int64_t> OwnedList::formulaOfCheck(PointBody &body,
                                                 RequireOp check) {
  SetVector<Operation *> window;
  ImplicitLocOpBuilder here(check.getLoc(), check);
  Value holds = check.getCondition();
  for (Operation *op = check, *outer; (outer = op->getParentOp()) != body.loop;
       op = outer) {
    auto branch = dyn_cast<scf::IfOp>(outer);
    if (!branch && !lastCounterOf(cast<scf::ForOp>(outer)))
      return std::nullopt;
    if (!branch)
      continue;
    Value yes = arith::ConstantIntOp::create(here, 1, 1);
    bool isThen = op->getBlock() == branch.thenBlock();
    holds = arith::SelectOp::create(here, branch.getCondition(),
                                    isThen ? holds : yes, isThen ? yes : holds);
  }
  std::optional<int64_t> all;
  if (body.isPlace(holds, window))
    forEachTurn(body, window.getArrayRef(), [&] {
      int64_t own = formulas.formulaOf(holds);
      all = all ? formulas.conjunction(*all, own) : own;
    });
  return all;
}

/// `form` without the minima and maxima that are known to do nothing at `at`.
static LinearForm withoutClamps(LinearForm form, Operation *at) {
  for (Value atom : atomsOf(form)) {
    Operation *op = atom.getDefiningOp();
    if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op) ||
        !constantOf(op->getOperand(1)))
      continue;
    Interval kept;
    (isa<arith::MinSIOp>(op) ? kept.max : kept.min) =
        *constantOf(op->getOperand(1));
    LinearForm plain = withoutClamps(linearFormOf(op->getOperand(0)), at);
    if (isWithin(plain, kept, at))
      form = form.substitute(atom, plain);
  }
  return form;
}

/// Takes off the clamps that would keep indices harmless if `check` failed.
static void trust(RequireOp check) {
  OpBuilder builder(check);
  auto passed =
      scf::IfOp::create(builder, check.getLoc(), check.getCondition());
  for (Operation *later = check; (later = later->getNextNode());)
    for (Access access : accessesIn(later))
      for (auto [axis, index] : llvm::enumerate(access.indices())) {
        LinearForm form = linearFormOf(index);
        LinearForm plain = withoutClamps(form, passed.thenYield());
        builder.setInsertionPoint(access.operation());
        if (plain != form)
          access.setIndex(axis, plain.build(builder, access->getLoc()));
      }
  passed.erase();
}

/// Removes the checks that the host can make.
SmallVector<PointCheck> OwnedList::takeChecks(PointBody &body) {
  SmallVector<PointCheck> taken;
  body.loop.walk([&](RequireOp check) {
    if (std::optional<int64_t> formula = formulaOfCheck(body, check)) {
      taken.push_back({*formula, check.getMessageAttr(), check.getLoc()});
      trust(check);
      check.erase();
    }
  });
  return taken;
}

/// The launch makes the checks, if the host can tell whether they are reached.
bool OwnedList::moveToLaunch(PointBody &body, ArrayRef<PointCheck> own) {
  ImplicitLocOpBuilder here(body.loop.getLoc(), body.loop);
  Value isSkipped = arith::ConstantIntOp::create(here, 0, 1);
  for (Operation *op = body.loop; (op = op->getParentOp()) != function;) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !body.isKnownToHost(loop.getLowerBound()) ||
        !body.isKnownToHost(loop.getUpperBound()))
      return false;
    isSkipped = here.createOrFold<arith::OrIOp>(
        isSkipped, here.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                                    loop.getLowerBound(),
                                                    loop.getUpperBound()));
  }
  for (const PointCheck &check : own)
    checks.push_back(builder.getDictionaryAttr(
        {{"formula", builder.getI64IntegerAttr(formulas.disjunction(
                         check.formula, formulas.formulaOf(isSkipped)))},
         {"message", check.message},
         {"at", LocationAttr(check.at)}}));
  return true;
}

/// Otherwise a PE is told which of its points would fail, and skips them.
void OwnedList::checkOnDevice(
    scf::ForOp loop, ArrayRef<PointCheck> own,
    function_ref<Value(ImplicitLocOpBuilder &, int64_t)> word) {
  auto here = ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  auto branch = scf::IfOp::create(here, word(here, own.front().formula), true);
  while (!isa<scf::YieldOp>(branch->getNextNode()))
    branch->getNextNode()->moveBefore(branch.thenYield());
  here.setInsertionPoint(branch.elseYield());
  for (const PointCheck &check : own.drop_front())
    RequireOp::create(here, check.at, word(here, check.formula), check.message);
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

void OwnedList::rewrite(int64_t number) {
  scf::ForOp leader = bodies.front().loop;
  int64_t first = formulas.formulaOf(leader.getLowerBound());
  int64_t end = formulas.formulaOf(leader.getUpperBound());
  std::optional<int64_t> points = constantTripCount(leader);
  SmallVector<SmallVector<std::pair<OpOperand *, int64_t>>> passed;
  // For each loop: nothing, or whether all its checks hold and then each one.
  SmallVector<SmallVector<PointCheck>> unmade;
  for (PointBody &body : bodies) {
    formulas.setCounters(body.loop.getInductionVar());
    SmallVector<PointCheck> &own = unmade.emplace_back(takeChecks(body));
    if (own.empty() || moveToLaunch(body, own)) {
      own.clear();
    } else {
      PointCheck all = own.front();
      for (const PointCheck &check : llvm::drop_begin(own))
        all.formula = formulas.conjunction(all.formula, check.formula);
      own.insert(own.begin(), all);
    }
    for (const PointCheck &check : own)
      values.insert(check.formula);
    passed.emplace_back();
    for (OpOperand *use : usesOfHostValues(body)) {
      passed.back().emplace_back(use, formulas.formulaOf(use->get()));
      values.insert(passed.back().back().second);
    }
  }
  formulas.save();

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

  for (auto [body, uses, own] : llvm::zip_equal(bodies, passed, unmade)) {
    scf::ForOp loop = body.loop;
    ImplicitLocOpBuilder here(loop.getLoc(), loop);
    Value slot = loop.getInductionVar(),
          zero = arith::ConstantIndexOp::create(here, 0);
    loop.setLowerBound(zero);
    loop.setUpperBound(arith::IndexCastOp::create(
        here, slot.getType(), memref::LoadOp::create(here, table, zero)));
    loop->setAttr(attr::kList, builder.getI64IntegerAttr(number));
    loop->setAttr(attr::kLikelyTrips, builder.getI64IntegerAttr(1));
    here.setInsertionPointToStart(loop.getBody());
    auto word = [&](ImplicitLocOpBuilder &at, int64_t formula, Type type) {
      return loadWord(at, table, slot,
                      llvm::find(values, formula) - values.begin(),
                      std::ssize(values), type);
    };
    for (auto [use, formula] : uses)
      use->set(word(here, formula, use->get().getType()));
    if (!own.empty())
      checkOnDevice(loop, own, [&](ImplicitLocOpBuilder &at, int64_t formula) {
        return word(at, formula, at.getI1Type());
      });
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
  DenseSet<Value> steady = steadyArraysOf(function);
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
}
