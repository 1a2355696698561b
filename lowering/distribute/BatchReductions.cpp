#include "lowering/distribute/BatchReductions.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/SourceNames.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/View.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::AllReduceOp;

/// An integer crosses the fabric as up to this many floats.
constexpr int64_t kMostPieces = 8;

static bool isArithmetic(Operation *op) {
  return isPure(op) && op->getNumRegions() == 0;
}

/// Whether `op` does more than compute, load and store.
static bool communicates(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return WalkResult(
            success(Access(inner) || isArithmetic(inner) ||
                    isa<scf::SCFDialect>(inner->getDialect()) ||
                    isa<memref::AllocOp, memref::AllocaOp>(inner)));
      })
      .wasInterrupted();
}

/// Moves up to `depth` tests of whether this PE has points out of `loop`, which
/// could otherwise be no vector.
static void unswitch(scf::ForOp loop, unsigned depth) {
  Value condition;
  for (auto branch : loop.getOps<scf::IfOp>())
    if (branch.getNumResults() && !isDefinedIn(branch.getCondition(), loop))
      condition = branch.getCondition();
  if (!condition || depth == 0)
    return;
  IRRewriter rewriter(loop);
  auto outer = scf::IfOp::create(rewriter, loop.getLoc(), condition,
                                 /*withElseRegion=*/true);
  for (Region &side : outer->getRegions()) {
    rewriter.setInsertionPointToStart(&side.front());
    auto copy = cast<scf::ForOp>(rewriter.clone(*loop));
    for (auto branch : llvm::to_vector(copy.getOps<scf::IfOp>())) {
      if (branch.getCondition() != condition || !branch.getNumResults())
        continue;
      Block &arm = branch->getRegion(side.getRegionNumber()).front();
      Operation *yield = arm.getTerminator();
      rewriter.inlineBlockBefore(&arm, branch);
      rewriter.replaceOp(branch, yield->getOperands());
      yield->erase();
    }
    unswitch(copy, depth - 1);
  }
  loop.erase();
}

namespace {
/// A loop, as the ops up to its first all-reduce and those after it.
class Batch {
public:
  Batch(scf::ForOp loop, AllReduceOp reduce)
      : loop(loop), reduce(reduce), builder(reduce.getLoc(), loop),
        trips(constantTripCount(loop).value_or(0)) {}

  bool canSplit(int64_t room);
  void split();

private:
  /// One value of each turn.
  struct Row {
    Value buffer;
    int64_t first;
  };

  bool sortOps();
  bool canRunAhead(Operation *op, ArrayRef<Access> later);
  Value allocate(Type type, int64_t rows);
  Value placeIn(const Row &row, Value counter);
  void reduceInPlace(Value buffer, Attribute combiner);

  scf::ForOp loop;
  AllReduceOp reduce;
  ImplicitLocOpBuilder builder;
  int64_t trips;
  /// What runs for all turns before the all-reduce, from the last op back.
  SmallVector<Operation *> early;
  /// Those of their results that are needed after it, and are no arithmetic.
  SmallVector<Value> kept;
};
} // namespace

bool Batch::sortOps() {
  Block *body = loop.getBody();
  DenseSet<Operation *> isEarly{reduce}, isLate;
  for (Operation *op = reduce; (op = op->getNextNode());)
    isLate.insert(op);
  auto isUsedBy = [&](Value value, const DenseSet<Operation *> &ops) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return ops.contains(body->findAncestorOpInBlock(*user));
    });
  };
  for (Operation *op = reduce; (op = op->getPrevNode());) {
    bool isNeeded = !isArithmetic(op) || op->use_empty();
    for (Value result : op->getResults()) {
      isNeeded |= isUsedBy(result, isEarly);
      if (isUsedBy(result, isLate) && isArithmetic(op))
        isLate.insert(op);
      else if (isUsedBy(result, isLate))
        kept.push_back(result);
    }
    if (isNeeded && isEarly.insert(op).second)
      early.push_back(op);
  }
  return llvm::none_of(loop.getRegionIterArgs(), [&](Value carried) {
    return isUsedBy(carried, isEarly);
  });
}

/// Whether `op` may run before the `later` accesses of earlier turns.
bool Batch::canRunAhead(Operation *op, ArrayRef<Access> later) {
  if (Access access{op}) {
    if (isDefinedIn(rootsOf(View::of(access.buffer()).base)[0], loop))
      return true;
    return !access.isStore() && llvm::none_of(later, [&](Access other) {
      return other.isStore() &&
             mayOverlap(other, access, loop, Iteration::Later);
    });
  }
  if (!isa<csl_stencil::TransferOp, csl_stencil::PrefetchOp,
           csl_stencil::StreamOp>(op))
    return op->getNumRegions() ? isa<scf::SCFDialect>(op->getDialect())
                               : !communicates(op);
  return llvm::none_of(op->getOperands(), [&](Value operand) {
    return isa<MemRefType>(operand.getType()) &&
           llvm::any_of(later, [&](Access other) {
             return shareRoot(View::of(operand).base,
                              View::of(other.buffer()).base);
           });
  });
}

bool Batch::canSplit(int64_t room) {
  auto isWord = [](Value value) {
    Type type = value.getType();
    return type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 32;
  };
  if (trips < 2 || trips > kMaxLanes || !isOneInteger(loop.getStep()) ||
      !loop.getInductionVar().getType().isIndex() ||
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<MemRefType>) ||
      !llvm::all_of(reduce.getValues(), isWord) || !sortOps() ||
      !llvm::all_of(kept, isWord))
    return false;
  int64_t words = std::ssize(kept);
  for (Type type : reduce.getResultTypes())
    words += type.isF32() ? 2 : 1 + kMostPieces;
  if (bytesOf(builder.getF32Type(), words * trips) > room)
    return false;

  SmallVector<Access> later;
  bool isSafe = true;
  for (Operation *op = reduce; (op = op->getNextNode());)
    op->walk([&](Operation *inner) {
      if (Access access{inner})
        later.push_back(access);
      isSafe &= inner->getNumRegions()
                    ? isa<scf::SCFDialect>(inner->getDialect())
                    : isa<AllReduceOp>(inner) || !communicates(inner);
    });
  for (Operation *op : early)
    op->walk([&](Operation *inner) { isSafe &= canRunAhead(inner, later); });
  // The dependence analysis does not see through a view.
  return isSafe && llvm::all_of(accessesIn(loop), [&](Access access) {
           Value base = View::of(access.buffer()).base;
           return base == access.buffer() ||
                  llvm::none_of(later, [&](Access other) {
                    return shareRoot(base, View::of(other.buffer()).base);
                  });
         });
}

static bool areTurnsIndependent(scf::ForOp loop) {
  SmallVector<Access> accesses = accessesIn(loop);
  auto isAlone = [&](Access access) {
    return View::of(access.buffer()).base == access.buffer() &&
           (!access.isStore() || llvm::none_of(accesses, [&](Access other) {
             return mayOverlap(access, other, loop, Iteration::Different);
           }));
  };
  return loop.getNumResults() == 0 && !communicates(loop) &&
         loop.getOps<LoopLikeOpInterface>().empty() &&
         llvm::all_of(accesses, isAlone);
}

Value Batch::allocate(Type type, int64_t rows) {
  return memref::AllocOp::create(builder, withName(reduce.getLoc(), "parts"),
                                 MemRefType::get({rows * trips}, type));
}

Value Batch::placeIn(const Row &row, Value counter) {
  return (LinearForm::atom(counter) - linearFormOf(loop.getLowerBound()) +
          row.first)
      .build(builder, builder.getLoc());
}

void Batch::reduceInPlace(Value buffer, Attribute combiner) {
  auto number = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value).getResult();
  };
  Value zero = number(0), one = number(1);
  Value end = number(cast<MemRefType>(buffer.getType()).getNumElements());
  auto each = scf::ForOp::create(builder, zero, end, one);
  OpBuilder::InsertionGuard place(builder);
  builder.setInsertionPointToStart(each.getBody());
  Value part = memref::LoadOp::create(builder, buffer, each.getInductionVar());
  auto total = AllReduceOp::create(builder, part.getType(), part,
                                   builder.getArrayAttr(combiner));
  memref::StoreOp::create(builder, total.getResult(0), buffer,
                          each.getInductionVar());
}

void Batch::split() {
  // Values that are combined alike share a buffer, and so a call.
  llvm::MapVector<std::pair<Attribute, Type>, SmallVector<unsigned>> groups;
  for (auto [number, combiner] : llvm::enumerate(reduce.getCombiners()))
    groups[{combiner, reduce.getResult(number).getType()}].push_back(number);
  SmallVector<Row> rows(reduce.getNumResults());
  for (auto &[kind, numbers] : groups) {
    Value buffer = allocate(kind.second, std::ssize(numbers));
    for (auto [row, number] : llvm::enumerate(numbers))
      rows[number] = {buffer, int64_t(row) * trips};
  }
  for (Value value : kept)
    rows.push_back({allocate(value.getType(), 1), 0});

  auto ahead = scf::ForOp::create(builder, loop.getLowerBound(),
                                  loop.getUpperBound(), loop.getStep());
  builder.setInsertionPointToStart(ahead.getBody());
  IRMapping copies;
  copies.map(loop.getInductionVar(), ahead.getInductionVar());
  for (Operation *op : llvm::reverse(early))
    builder.clone(*op, copies);
  SmallVector<Value> values(reduce.getValues());
  values.append(kept);
  for (auto [row, value] : llvm::zip_equal(rows, values))
    memref::StoreOp::create(builder, copies.lookupOrDefault(value), row.buffer,
                            placeIn(row, ahead.getInductionVar()));
  if (!communicates(ahead)) {
    ahead->setAttr(attr::kParallel, builder.getUnitAttr());
    unswitch(ahead, kGridRank);
  }

  builder.setInsertionPoint(loop);
  for (auto &[kind, numbers] : groups)
    reduceInPlace(rows[numbers[0]].buffer, kind.first);

  builder.setInsertionPointToStart(loop.getBody());
  llvm::copy(reduce.getResults(), values.begin());
  for (auto [row, value] : llvm::zip_equal(rows, values))
    value.replaceAllUsesWith(memref::LoadOp::create(
        builder, row.buffer, placeIn(row, loop.getInductionVar())));
  reduce.erase();
  for (Operation *op : early)
    if (op->use_empty())
      op->erase();
  // It no longer holds the reduction, and must not pass for that loop.
  loop->setLoc(builder.getLoc());
  // Loops that clear or scale the totals would now take most of the time.
  for (auto other : loop->getBlock()->getOps<scf::ForOp>())
    if (!other->hasAttr(attr::kParallel) && areTurnsIndependent(other))
      other->setAttr(attr::kParallel, builder.getUnitAttr());
}

void stencil::batchReductions(func::FuncOp kernel, Chip chip) {
  SmallVector<AllReduceOp> all;
  kernel.walk([&](AllReduceOp reduce) { all.push_back(reduce); });
  for (AllReduceOp reduce : all) {
    auto loop = dyn_cast<scf::ForOp>(reduce->getParentOp());
    if (!loop || *loop.getOps<AllReduceOp>().begin() != reduce)
      continue;
    if (Batch batch(loop, reduce);
        batch.canSplit(freeBytesOf(kernel, factsOf(chip)) / 2))
      batch.split();
  }
}
