#include "dialects/stencil/Lists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/Updates.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/OwnedAccess.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_FITWINDOWSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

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

static bool addsOnlyCells(const std::optional<UpdateChain> &chain,
                          scf::ForOp loop) {
  return chain && chain->combiner() == Combiner::Add &&
         llvm::all_of(chain->updates, [&](const Update &update) {
           return isMultipleOfCell(update.value, loop);
         });
}

/// Whether `loop` does nothing if it finds none of its cells.
static bool needsCells(scf::ForOp loop) {
  WalkResult effects = loop.walk([&](Operation *op) -> WalkResult {
    auto store = dyn_cast<memref::StoreOp>(op);
    if (!store)
      return failure(isa<RequireOp>(op));
    return success(llvm::any_of(
        store->getBlock()->getOps<memref::LoadOp>(), [&](memref::LoadOp load) {
          return load.getMemRef() == store.getMemRef() &&
                 llvm::equal(load.getIndices(), store.getIndices()) &&
                 addsOnlyCells(updatesOf(load, store), loop);
        }));
  });
  return !effects.wasInterrupted() &&
         llvm::all_of(llvm::seq(loop.getNumResults()), [&](unsigned number) {
           return addsOnlyCells(updatesOf(loop, number), loop);
         });
}

/// Whether a turn of `loop` does nothing on a PE that lacks the line of
/// `access` along `dim`, which is known when the turn begins.
static bool needsLine(scf::ForOp loop, OwnedAccess access, unsigned dim) {
  return access.indexAlong(dim) &&
         isHoistable(access.indexAlong(dim), loop, loop.getInductionVar()) &&
         llvm::all_of(ownedAccessesIn(loop),
                      [&](OwnedAccess other) {
                        return other.isInLineWith(access, dim);
                      }) &&
         needsCells(loop);
}

/// If `loop` steps across more lines than a tile has, it gets as many turns as
/// that, from where the tile begins.
static void narrow(scf::ForOp loop, OwnedAccess access, unsigned dim) {
  int64_t tile = access.tile().getSize()[dim];
  if (!needsLine(loop, access, dim) || !lastCounterOf(loop) ||
      !isOneInteger(loop.getStep()) || *constantTripCount(loop) <= tile)
    return;
  Value counter = loop.getInductionVar();
  LinearForm index = linearFormOf(access.indexAlong(dim));
  int64_t direction = index.coefficientOf(counter);
  LinearForm rest = index.substitute(counter, 0);
  if (std::abs(direction) != 1 || !llvm::all_of(atomsOf(rest), [&](Value atom) {
        return isHoistable(atom, loop);
      }))
    return;

  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  for (LinearForm::Term &term : rest.terms)
    term.atom = hoist(builder, term.atom, loop);
  LinearForm place = access.placeOf(builder, rest, dim);
  Value start = (direction > 0 ? place * -1 : place + (1 - tile))
                    .build(builder, loop.getLoc());
  start = arith::MaxSIOp::create(builder, start, loop.getLowerBound());
  start = arith::MinSIOp::create(builder, start,
                                 number(*lastCounterOf(loop) + 1 - tile));
  loop.setLowerBound(number(0));
  loop.setUpperBound(number(tile));
  builder.setInsertionPointToStart(loop.getBody());
  auto moved = arith::AddIOp::create(builder, start, counter,
                                     arith::IntegerOverflowFlags::nsw);
  counter.replaceAllUsesExcept(moved, moved);
}

/// Runs `ops` only if `holds`, and gives `results`; otherwise gives `others`.
static scf::IfOp guard(ImplicitLocOpBuilder &builder, Value holds,
                       ArrayRef<Operation *> ops, ValueRange results,
                       ValueRange others) {
  auto branch =
      scf::IfOp::create(builder, results.getTypes(), holds, !others.empty());
  for (Operation *op : llvm::reverse(ops))
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->begin());
  if (others.empty())
    return branch;
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, results);
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, others);
  return branch;
}

/// Moves into `branch` what nothing else needs, back to the last store.
static void sinkInto(scf::IfOp branch) {
  for (Operation *op = branch->getPrevNode(), *earlier;
       op && wouldOpBeTriviallyDead(op); op = earlier) {
    earlier = op->getPrevNode();
    if (llvm::all_of(op->getUsers(), [&](Operation *user) {
          return branch->isProperAncestor(user);
        }))
      op->moveBefore(&branch.thenBlock()->front());
  }
}

/// The source's own guard round all the cells of `loop`; null if there is none.
static scf::IfOp guardOfTurn(scf::ForOp loop) {
  for (scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (llvm::all_of(ownedAccessesIn(loop), [&](OwnedAccess access) {
          return branch.getThenRegion().isAncestor(
              access.op->getParentRegion());
        }))
      return branch;
  return nullptr;
}

namespace {
/// A test that the PE has the line of an access.
struct LineTest {
  OwnedAccess access;
  unsigned dim;
};

/// The windows in one loop over a PE's slots.
class WindowFitter {
public:
  explicit WindowFitter(scf::ForOp list) : list(list) {}

  void narrowLoops();
  /// Chooses the nests that have few turns, and whose copies take at most
  /// `room` bytes.
  void chooseUnrolled(int64_t room);
  void testOwnership();
  void unroll();

private:
  Value build(ImplicitLocOpBuilder &builder, ArrayRef<LineTest> tests,
              Operation *guarded);
  void guardTurn(scf::ForOp loop, ArrayRef<LineTest> tests);
  void guardAccess(OwnedAccess access, ArrayRef<LineTest> tests);

  scf::ForOp list;
  /// For each access and dimension, the turns that are left out of each one.
  std::array<DenseMap<Operation *, double>, kGridRank> narrowing;
  /// Inner loops first.
  SetVector<Operation *> unrolled;
};
} // namespace

void WindowFitter::narrowLoops() {
  list.getBody()->walk([&](scf::ForOp loop) {
    SmallVector<OwnedAccess> accesses = ownedAccessesIn(loop);
    for (unsigned dim = 0; !accesses.empty() && dim < kGridRank; ++dim) {
      int64_t before = constantTripCount(loop).value_or(1);
      narrow(loop, accesses.front(), dim);
      if (int64_t after = constantTripCount(loop).value_or(1); after < before)
        for (OwnedAccess access : accesses)
          narrowing[dim][access.op] = double(before) / double(after);
    }
  });
}

void WindowFitter::chooseUnrolled(int64_t room) {
  constexpr double kMostTurns = 32, kBytesOfAccess = 48;
  list.getBody()->walk<WalkOrder::PreOrder>([&](scf::ForOp nest) {
    SmallVector<Operation *> loops;
    double turns = 0, bytes = 0;
    nest.walk([&](scf::ForOp loop) {
      loops.push_back(loop);
      turns = std::max(turns, constantTripCount(loop)
                                  ? runsOf(&loop.getBody()->front(), list)
                                  : kMostTurns + 1);
    });
    for (OwnedAccess access : ownedAccessesIn(nest))
      bytes += kBytesOfAccess * (runsOf(access.op, list) - 1);
    if (turns <= kMostTurns && bytes <= double(room)) {
      unrolled.insert_range(loops);
      room -= int64_t(bytes);
    }
    return WalkResult::skip();
  });
}

/// Whether all of `tests` hold, computed afresh from what lies outside
/// `guarded`.
Value WindowFitter::build(ImplicitLocOpBuilder &builder,
                          ArrayRef<LineTest> tests, Operation *guarded) {
  IRMapping mapping;
  if (auto loop = dyn_cast<scf::ForOp>(guarded))
    mapping.map(loop.getInductionVar(), loop.getInductionVar());
  Value holds;
  for (auto [access, dim] : tests) {
    Value index = hoist(builder, access.indexAlong(dim), guarded, mapping);
    Value place = access.placeOf(builder, linearFormOf(index), dim)
                      .build(builder, builder.getLoc());
    auto isHere = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ult, place,
        arith::ConstantIndexOp::create(builder, access.tile().getSize()[dim]));
    isHere->setAttr(attr::kLikelihood,
                    builder.getF64FloatAttr(
                        std::min(1.0, narrowing[dim].lookup_or(access.op, 1) /
                                          spreadOf(tableOf(list), dim).pes)));
    holds = holds ? Value(arith::AndIOp::create(builder, holds, isHere))
                  : Value(isHere);
  }
  return holds;
}

void WindowFitter::guardTurn(scf::ForOp loop, ArrayRef<LineTest> tests) {
  auto ops = llvm::to_vector(
      llvm::make_pointer_range(loop.getBody()->without_terminator()));
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      tests.front().access.op->getLoc(), loop.getBody());
  Value holds = build(builder, tests, loop);
  if (scf::IfOp own = guardOfTurn(loop)) {
    builder.setInsertionPoint(own);
    own.getConditionMutable().assign(
        arith::AndIOp::create(builder, holds, own.getCondition()));
    return;
  }
  scf::IfOp branch = guard(builder, holds, ops, loop.getYieldedValues(),
                           loop.getRegionIterArgs());
  loop.getBody()->getTerminator()->setOperands(branch.getResults());
}

void WindowFitter::guardAccess(OwnedAccess access, ArrayRef<LineTest> tests) {
  Operation *op = access.op;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value holds = build(builder, tests, op);
  if (access.isStore())
    return sinkInto(guard(builder, holds, op, {}, {}));
  Value cell = op->getResult(0);
  Value zero =
      arith::ConstantOp::create(builder, builder.getZeroAttr(cell.getType()));
  scf::IfOp branch = guard(builder, holds, op, cell, zero);
  cell.replaceAllUsesExcept(branch.getResult(0), branch.thenYield());
}

/// Each line is tested as far out in the window's loops as it can be. A nest
/// that is to be unrolled has one test for each cell, which the host can make.
void WindowFitter::testOwnership() {
  llvm::MapVector<Operation *, SmallVector<LineTest, 2>> tests;
  for (OwnedAccess access : ownedAccessesIn(list))
    for (unsigned dim = 0; dim < kGridRank; ++dim) {
      if (access.op->hasAttr("surely") || !access.indexAlong(dim))
        continue;
      Operation *guarded = access.op;
      for (auto loop = access.op->getParentOfType<scf::ForOp>(); loop != list;
           loop = loop->getParentOfType<scf::ForOp>()) {
        if (needsLine(loop, access, dim))
          guarded = loop;
        if (unrolled.contains(loop))
          break;
      }
      if (!llvm::is_contained(
              llvm::map_range(tests[guarded], std::mem_fn(&LineTest::dim)),
              dim))
        tests[guarded].push_back({access, dim});
    }
  for (auto &[op, own] : tests)
    if (auto loop = dyn_cast<scf::ForOp>(op))
      guardTurn(loop, own);
  for (auto &[op, own] : tests)
    if (!isa<scf::ForOp>(op))
      guardAccess({op}, own);
  for (OwnedAccess access : ownedAccessesIn(list))
    access.op->setAttr("surely", UnitAttr::get(list.getContext()));
}

void WindowFitter::unroll() {
  for (Operation *loop : unrolled)
    std::ignore = loopUnrollFull(cast<scf::ForOp>(loop));
}

namespace {
struct FitWindows : stencil::impl::FitWindowsPassBase<FitWindows> {
  using FitWindowsPassBase::FitWindowsPassBase;

  void runOnOperation() override {
    SmallVector<scf::ForOp> lists = slotLoopsOf(getOperation());
    if (lists.empty())
      return;
    int64_t room = freeBytesOf(getOperation(), factsOf(chip)) / 4;
    for (scf::ForOp list : lists) {
      WindowFitter fitter(list);
      if (optimise) {
        fitter.narrowLoops();
        fitter.chooseUnrolled(std::max<int64_t>(room / std::ssize(lists), 0));
      }
      fitter.testOwnership();
      fitter.unroll();
    }
  }
};
} // namespace
