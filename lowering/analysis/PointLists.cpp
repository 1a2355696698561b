#include "lowering/analysis/PointLists.h"

#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// A sinc window has 8 points along each axis.
constexpr int64_t kWidestWindow = 32, kLargestWindow = 4096;

static bool stepsAlong(Access access, scf::ForOp loop) {
  return llvm::is_contained(countersOf(access.indices(), Through::Sums), loop);
}

bool stencil::isLoneWindow(scf::ForOp loop) {
  constexpr int64_t kWidest = 8;
  auto isFixedRead = [&](Value value) {
    Access place(value.getDefiningOp());
    return place && isDefinedIn(value, loop) &&
           llvm::all_of(place.indices(), [](Value index) {
             return linearFormOf(index).isConstant();
           });
  };
  return loop.getNumResults() == 0 &&
         constantTripCount(loop).value_or(INT64_MAX) <= kWidest &&
         llvm::any_of(accessesIn(loop), [&](Access access) {
           return access.isStore() && stepsAlong(access, loop) &&
                  llvm::any_of(sliceOf(access.indices(), Through::Sums),
                               isFixedRead);
         });
}

/// Whether `access` is at a place that `loop` reads from its list.
static bool isAtListedPlace(Access access, scf::ForOp loop) {
  bool isLone = isLoneWindow(loop);
  return llvm::any_of(sliceOf(access.indices(), Through::Sums),
                      [&](Value value) {
                        Access place(value.getDefiningOp());
                        return place && (isLone || stepsAlong(place, loop));
                      });
}

static bool isLocal(Access access) {
  return llvm::all_of(rootsOf(access.buffer()), [](Value root) {
    return root.getDefiningOp<memref::AllocaOp>();
  });
}

/// Whether `loop` does little at each turn, and that at a listed place.
static bool hasFormOfList(scf::ForOp loop) {
  WalkResult windows = loop.getBody()->walk([&](LoopLikeOpInterface inner) {
    auto counted = dyn_cast<scf::ForOp>(*inner);
    return WalkResult(success(
        counted &&
        constantTripCount(counted).value_or(INT64_MAX) <= kWidestWindow &&
        runsOf(counted.getBody()->getTerminator(), loop) <= kLargestWindow));
  });
  if (windows.wasInterrupted())
    return false;
  bool visits = false;
  for (Access access : accessesIn(loop)) {
    if (isAtListedPlace(access, loop))
      visits = true;
    else if (access.isStore() && !isLocal(access) &&
             llvm::any_of(countersOf(access.indices(), Through::Sums),
                          [&](scf::ForOp inner) {
                            return loop->isProperAncestor(inner);
                          }))
      return false;
  }
  return visits;
}

SmallVector<scf::ForOp> stencil::pointListsOf(func::FuncOp kernel) {
  SmallVector<scf::ForOp> lists;
  SmallVector<Access> others;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && hasFormOfList(loop)) {
      lists.push_back(loop);
      return WalkResult::skip();
    }
    if (Access access{op})
      others.push_back(access);
    return WalkResult::advance();
  });
  if (lists.empty())
    return lists;

  // A counter that steps once a step, along a series, sweeps nothing.
  auto holdsList = [&](scf::ForOp loop) {
    return llvm::any_of(
        lists, [&](scf::ForOp list) { return loop->isAncestor(list); });
  };
  DenseSet<Value> swept;
  DenseSet<Operation *> aroundSweeps;
  for (Access access : others) {
    if (llvm::all_of(countersOf(access.indices(), Through::Sums), holdsList))
      continue;
    swept.insert_range(rootsOf(access.buffer()));
    for (Operation *op = access.operation(); (op = op->getParentOp());)
      aroundSweeps.insert(op);
  }
  auto isSwept = [&](Access access) {
    return llvm::any_of(rootsOf(access.buffer()),
                        [&](Value root) { return swept.contains(root); });
  };
  return llvm::filter_to_vector(lists, [&](scf::ForOp loop) {
    if (isLoneWindow(loop))
      return llvm::all_of(accessesIn(loop), [&](Access access) {
        return !access.isStore() ||
               (isSwept(access) && isAtListedPlace(access, loop));
      });
    // The innermost loop of a nest that looks things up is no list.
    for (Access access : accessesIn(loop))
      if (access.isStore() && stepsAlong(access, loop) &&
          llvm::any_of(countersOf(access.indices(), Through::Sums),
                       [&](scf::ForOp outer) {
                         return outer != loop && !aroundSweeps.contains(outer);
                       }))
        return false;
    bool visitsField = false;
    for (Access access : accessesIn(loop)) {
      if (!isSwept(access))
        continue;
      if (stepsAlong(access, loop))
        return false;
      visitsField |= isAtListedPlace(access, loop);
    }
    return visitsField;
  });
}

scf::ForOp stencil::listAround(Operation *op) {
  while (op && !op->hasAttr(attr::kList))
    op = op->getParentOp();
  return dyn_cast_or_null<scf::ForOp>(op);
}

DenseSet<Value> stencil::steadyArraysOf(func::FuncOp kernel) {
  DenseSet<Value> steady;
  for (BlockArgument array : kernel.getArguments()) {
    auto has = [&](StringRef name) {
      return bool(kernel.getArgAttr(array.getArgNumber(), name));
    };
    if (isa<MemRefType>(array.getType()) && !has(attr::kGhosts) &&
        !has(attr::kPairs) && !has(attr::kListTable))
      steady.insert(array);
  }
  for (Value buffer : buffersWrittenIn(kernel))
    for (Value root : rootsOf(buffer))
      steady.erase(root);
  return steady;
}

Value stencil::loadWord(ImplicitLocOpBuilder &builder, Value table, Value slot,
                        int64_t place, int64_t words, Type type) {
  Value word =
      memref::LoadOp::create(builder, table,
                             (LinearForm::atom(slot) * words + (1 + place))
                                 .build(builder, builder.getLoc()));
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, type, word);
  if (type.isF32())
    return arith::BitcastOp::create(builder, type, word);
  if (type.isInteger(1))
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, word,
                                 arith::ConstantIntOp::create(builder, 0, 32));
  return type == word.getType() ? word
                                : arith::TruncIOp::create(builder, type, word);
}

double stencil::likelihoodOf(Value condition) {
  double likelihood = 1;
  for (Value part : conjunctsOf(condition))
    if (Operation *test = part.getDefiningOp())
      if (auto own = test->getAttrOfType<FloatAttr>(attr::kLikelihood))
        likelihood *= own.getValueAsDouble();
  return likelihood;
}
