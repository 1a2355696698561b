#include "lowering/raise/OwnedPoints.h"

#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/FormulaWriter.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/Updates.h"
#include "lowering/raise/PointChecks.h"
#include "lowering/raise/PointSpans.h"

#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace stencil;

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
  StringRef divide();
  bool isServable(Operation *op, const PointBody &body) const;
  bool moveToLaunch(PointBody &body, ArrayRef<PointCheck> own);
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
  /// The checks of each loop, and those that the launch makes.
  SmallVector<SmallVector<PointCheck>> taken;
  SmallVector<Attribute> checks;
  /// The dimension along which the points are taken not to spread.
  std::optional<int64_t> depth;
  /// How far apart a point's cells may lie; empty unless sums meet on the
  /// wafer.
  SmallVector<int64_t> span;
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
      // The second is a spare copy of a loop.
      if (isa<HostOp>(user) || !function->isAncestor(user))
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
  auto coordinate = [&](unsigned dim) {
    return formulas.formulaOfSum(
        cell[dim], cell[dim] ? gridOf(access.type()).getOrigin()[dim] : 0);
  };
  auto isPlace = [&](Value index) {
    return !index || body.isPlace(index, window);
  };
  return llvm::all_of(cell, isPlace) &&
         forEachTurn(body, formulas, window.getArrayRef(), [&] {
           int64_t x = coordinate(0);
           cells.insert({x, coordinate(1)});
         });
}

/// Whether `op` leaves nothing that a PE without the point would need.
bool OwnedList::isServable(Operation *op, const PointBody &body) const {
  Access access(op);
  if (!access)
    return isa<scf::ForOp, scf::IfOp, memref::AllocaOp, RequireOp>(op) ||
           isMemoryEffectFree(op);
  return !access.isStore() || isDistributed(access.type()) ||
         listed.contains(access.buffer()) || body.isLocal(access);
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

/// The dimension that holds the last axis of a field that has several. Sources
/// and receivers mostly lie at one depth, and seismic codes put depth last.
static std::optional<int64_t> depthOf(MemRefType field) {
  ArrayRef<int64_t> axes = gridOf(field).getAxes();
  const int64_t *last = llvm::find(axes, field.getRank() - 1);
  if (last == axes.end() ||
      llvm::none_of(field.getShape().drop_back(),
                    [](int64_t extent) { return extent > kMostTimeLevels; }))
    return std::nullopt;
  return last - axes.begin();
}

/// Whether an all-reduce can finish all that `loop` carries.
static bool carriesOnlySums(scf::ForOp loop) {
  bool hasPairs = loop->getParentOfType<func::FuncOp>()->hasAttr(attr::kPairs);
  return llvm::all_of(loop.getResults(), [&](OpResult result) {
    Type type = result.getType();
    std::optional<UpdateChain> chain =
        updatesOf(loop, result.getResultNumber());
    return chain && chain->combiner() == Combiner::Add &&
           (type.isF32() || type.isInteger(32) || (type.isF64() && hasPairs));
  });
}

/// Lets the host add up the parts of each sum if it can, and else the PEs.
StringRef OwnedList::divide() {
  for (PointBody &body : bodies)
    for (Access access : accessesIn(body.loop))
      if (access.isStore() && listed.contains(access.buffer()))
        partial.insert(access.buffer());
  if (llvm::none_of(bodies, [&](PointBody &body) {
        return body.whyIndivisible(partial);
      }))
    return "";
  partial.clear();
  if (!llvm::all_of(bodies, std::mem_fn(&PointBody::chooseSums)))
    return "a point combines several cells other than by a weighted sum in a "
           "local variable, or changes the cells that it sums";
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    std::optional<int64_t> own = spanAlong(dim, bodies, formulas);
    if (!own)
      return "the region uses a point's sum, and its cells do not lie at fixed "
             "offsets from one place along each axis";
    span.push_back(*own);
  }
  for (StringRef side : {"west", "east", "north", "south"})
    values.insert(formulas.slotTo(side));
  return "";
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
    if (!carriesOnlySums(loop))
      return "it carries a value from point to point that is no sum of floats "
             "or ints";
    if (loop.getBody()
            ->walk([&](Operation *op) {
              return WalkResult(success(isServable(op, body)));
            })
            .wasInterrupted())
      return "it stores to an array that the point does not index, or that "
             "other code in the region uses";
    taken.push_back(takeChecks(body, formulas));
    for (Access access : accessesIn(loop)) {
      if (!body.isAtCell(access))
        continue;
      if (scaleOf(access.type()) != kFinest ||
          !llvm::equal(
              cellOf(access), dimensions,
              [](Value index, bool isUsed) { return bool(index) == isUsed; }))
        return "it touches an array that does not span the grid";
      depth = depth ? depth : depthOf(access.type());
      if (!addCells(body, access))
        return "its places change as the region runs";
    }
  }
  if (cells.empty())
    return "it touches no distributed array";
  return cells.size() == 1 ? "" : divide();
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

/// The uses on the device of the integers that the host computes for a point.
/// The device must see the same cells as the host, and is spared the work.
SmallVector<OpOperand *> OwnedList::usesOfHostValues(PointBody &body) {
  SmallVector<OpOperand *> uses;
  auto isPassed = [&](Value value) {
    // So that no PE need hold all of such an array.
    if (Access load(value.getDefiningOp()); load && value.getType().isF32())
      return isDefinedIn(value, body.loop) && !listed.contains(load.buffer()) &&
             body.isKnownToHost(value);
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

/// Reads before `loop` what all its points share, as `wavelet[t]`. A long
/// series can then be spread over the PEs.
static void hoistSharedLoads(scf::ForOp loop) {
  for (Access load : accessesIn(loop)) {
    auto isShared = [&](auto pair) {
      auto [index, extent] = pair;
      return isHoistable(index, loop) &&
             isWithin(linearFormOf(index), {0, extent - 1}, loop);
    };
    if (load.isStore() || isDistributed(load.type()) ||
        isDefinedIn(load.buffer(), loop) || mayWrite(loop, load.buffer()) ||
        !llvm::all_of(llvm::zip(load.indices(), load.type().getShape()),
                      isShared))
      continue;
    OpBuilder builder(loop);
    for (auto [axis, index] : llvm::enumerate(load.indices()))
      load.setIndex(axis, hoist(builder, index, loop));
    load->moveBefore(loop);
  }
}

void OwnedList::rewriteAccesses(PointBody &body, Value slot) {
  bool isAlone = cells.size() == 1;
  for (Value sum : body.sums) {
    ImplicitLocOpBuilder here(sum.getLoc(), sum.getDefiningOp()->getNextNode());
    auto whole = MeetOp::create(here, sum.getType(), sum);
    sum.replaceAllUsesExcept(whole, whole);
  }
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
  int64_t points = constantTripCount(leader).value_or(INT32_MAX);
  for (Value array : llvm::make_first_range(listed))
    points = std::min(
        points,
        cast<MemRefType>(array.getType()).getDimSize(listed[array].axis));
  SmallVector<SmallVector<std::pair<OpOperand *, int64_t>>> passed;
  for (auto [body, own] : llvm::zip_equal(bodies, taken)) {
    formulas.setCounters(body.loop.getInductionVar());
    hoistSharedLoads(body.loop);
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
  if (!span.empty())
    entry.set("span", builder.getDenseI64ArrayAttr(span));
  if (constantTripCount(leader))
    entry.set("sure", builder.getI64IntegerAttr(points));
  if (depth)
    entry.set("depth", builder.getI64IntegerAttr(*depth));
  entry.set("points", builder.getI64IntegerAttr(std::max<int64_t>(points, 1)));
  std::ignore = function.insertArgument(
      function.getNumArguments(),
      MemRefType::get({1 + std::ssize(values)}, builder.getI32Type()),
      builder.getDictionaryAttr(
          {{attr::kName, builder.getStringAttr("own_points")},
           {attr::kListTable, entry.getDictionary(builder.getContext())}}),
      leader.getLoc());
  Value table = function.getArguments().back();

  for (auto [body, uses, own] : llvm::zip_equal(bodies, passed, taken)) {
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

/// Groups the loops that have the same bounds and step along a common array,
/// which is not one of `ignored`.
static SmallVector<SmallVector<scf::ForOp>>
listsOf(ArrayRef<scf::ForOp> loops, const DenseSet<Value> &ignored) {
  llvm::EquivalenceClasses<Operation *> sharing;
  llvm::MapVector<Operation *, SmallVector<scf::ForOp>> lists;
  DenseMap<Value, scf::ForOp> firstUsers;
  for (scf::ForOp loop : loops) {
    sharing.insert(loop);
    for (Access access : accessesIn(loop)) {
      if (!listAxisOf(access) || ignored.contains(access.buffer()))
        continue;
      scf::ForOp other =
          firstUsers.try_emplace(access.buffer(), loop).first->second;
      if (linearFormOf(other.getLowerBound()) ==
              linearFormOf(loop.getLowerBound()) &&
          linearFormOf(other.getUpperBound()) ==
              linearFormOf(loop.getUpperBound()))
        sharing.unionSets(other, loop);
    }
  }
  for (scf::ForOp loop : loops)
    lists[sharing.getLeaderValue(loop)].push_back(loop);
  return llvm::to_vector(llvm::make_second_range(lists));
}

/// Once a window is unrolled, the host can read for each of its cells what
/// never changes there, wherever that lies on the grid.
static void unrollWindows(scf::ForOp list) {
  constexpr double kMostTurns = 32;
  SmallVector<scf::ForOp> loops;
  double turns = 0;
  list.getBody()->walk([&](scf::ForOp loop) {
    loops.push_back(loop);
    turns = std::max(turns, runsOf(&loop.getBody()->front(), list));
  });
  for (scf::ForOp loop :
       turns <= kMostTurns ? ArrayRef(loops) : ArrayRef<scf::ForOp>())
    std::ignore = loopUnrollFull(loop);
}

/// Gives the list its `number`. Otherwise puts the loops back as they were, and
/// says why.
static StringRef tryToGive(func::FuncOp function,
                           MutableArrayRef<scf::ForOp> loops, int64_t number,
                           bool unrolls) {
  auto spares = llvm::map_to_vector(loops, [](scf::ForOp loop) {
    return OwningOpRef<scf::ForOp>(loop.clone());
  });
  if (unrolls)
    llvm::for_each(loops, unrollWindows);
  DenseSet<Value> steady = steadyArraysOf(function);
  OwnedList list(function, loops, steady);
  StringRef obstacle = list.findObstacle();
  if (obstacle.empty()) {
    spares.clear();
    list.rewrite(number);
  }
  for (auto [loop, spare] : llvm::zip(loops, spares)) {
    OpBuilder(loop).insert(*spare);
    loop->replaceAllUsesWith(*spare);
    std::exchange(loop, spare.release()).erase();
  }
  return obstacle;
}

void stencil::giveListsToOwners(func::FuncOp function) {
  SmallVector<scf::ForOp> all;
  function.walk([&](scf::ForOp loop) {
    if (loop->hasAttr(attr::kList))
      all.push_back(loop);
  });
  int64_t served = 0;
  SmallVector<SmallVector<scf::ForOp>> lists = listsOf(all, {});
  for (size_t next = 0; next < lists.size(); ++next) {
    SmallVector<scf::ForOp> loops = lists[next];
    StringRef obstacle = tryToGive(function, loops, served, false);
    if (obstacle.empty() || tryToGive(function, loops, served, true).empty()) {
      ++served;
      continue;
    }
    // Loops that only read the same arrays may do better apart.
    if (auto parts = listsOf(loops, steadyArraysOf(function));
        parts.size() > 1) {
      lists.append(parts);
      continue;
    }
    for (scf::ForOp loop : loops)
      loop->setAttr(attr::kList,
                    StringAttr::get(function.getContext(), obstacle));
  }
  if (served > 0)
    leaveArraysOnHost(function);
}
