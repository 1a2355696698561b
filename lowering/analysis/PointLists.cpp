#include "lowering/analysis/PointLists.h"

#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace stencil;

constexpr int64_t kWidestWindow = 32, kLargestWindow = 4096;

static bool stepsAlong(Access access, scf::ForOp loop) {
  return llvm::is_contained(countersOf(access.indices(), Through::Sums), loop);
}

static int64_t tripsOf(scf::ForOp loop, const MostTrips &mostTrips) {
  return constantTripCount(loop).value_or(mostTrips.lookup_or(loop, INT64_MAX));
}

/// Whether `access` lies by a place that is the same in each turn of `loop`:
/// one that the loop reads from an array. For a nest, it may also be read
/// earlier or passed to the kernel. The step may choose its level.
static bool isAtFixedPlace(Access access, scf::ForOp loop,
                           const MostTrips &mostTrips) {
  SmallVector<scf::ForOp> counters =
      countersOf(access.indices(), Through::Sums);
  auto isOfWindow = [&](scf::ForOp counter) {
    return loop->isAncestor(counter) &&
           tripsOf(counter, mostTrips) <= kWidestLoneWindow;
  };
  auto others = llvm::filter_to_vector(counters, std::not_fn(isOfWindow));
  bool isNest = counters.size() - others.size() > 1;
  auto isFixedRead = [&](Value value) {
    Access place(value.getDefiningOp());
    return place && (isNest || isDefinedIn(value, loop)) &&
           llvm::all_of(place.indices(), [](Value index) {
             return linearFormOf(index).isConstant();
           });
  };
  return llvm::is_contained(counters, loop) && isOfWindow(loop) &&
         others.size() <= 1 &&
         (llvm::any_of(sliceOf(access.indices(), Through::Sums), isFixedRead) ||
          (isNest && !argumentsOf(access.indices(), Through::Sums).empty())) &&
         llvm::all_of(others, fillsLevels);
}

bool stencil::isLoneWindow(scf::ForOp loop, const MostTrips &mostTrips) {
  return tripsOf(loop, mostTrips) <= kWidestLoneWindow &&
         llvm::any_of(accessesIn(loop), [&](Access access) {
           // A source stores to its cells, and a receiver sums them.
           return access.isStore() == (loop.getNumResults() == 0) &&
                  isAtFixedPlace(access, loop, mostTrips);
         });
}

/// Whether `indices` follow from what `loop` reads for each point, even if they
/// go round a periodic edge.
static bool followList(ValueRange indices, scf::ForOp loop) {
  SetVector<Value> slice = sliceOf(indices, Through::Sums);
  for (size_t next = 0; next < slice.size(); ++next) {
    Operation *op = slice[next].getDefiningOp();
    if (Access place(op); place && stepsAlong(place, loop))
      return true;
    if (isa_and_nonnull<arith::RemSIOp>(op) && loop->isAncestor(op))
      slice.insert_range(sliceOf(op->getOperand(0), Through::Sums));
  }
  return false;
}

/// Whether `access` is at a place that `loop` reads from its list.
static bool isAtListedPlace(Access access, scf::ForOp loop, bool isLone,
                            const MostTrips &mostTrips) {
  if (isLone)
    return isAtFixedPlace(access, loop, mostTrips);
  return followList(access.indices(), loop);
}

/// Whether `loop` reads no field at two places, as a stencil on a patch would.
static bool isPointwise(scf::ForOp loop, const MostTrips &mostTrips) {
  DenseMap<Value, SmallVector<LinearForm>> places;
  return llvm::all_of(accessesIn(loop), [&](Access access) {
    auto own = llvm::map_to_vector(
        access.indices(), [](Value index) { return linearFormOf(index); });
    return !isAtFixedPlace(access, loop, mostTrips) ||
           places.try_emplace(access.buffer(), own).first->second == own;
  });
}

static bool isLocal(Access access) {
  return llvm::all_of(rootsOf(access.buffer()), [](Value root) {
    return root.getDefiningOp<memref::AllocaOp>();
  });
}

/// Whether `loop` is the innermost of a nest that fills an array. It may look
/// up a material, but it sweeps.
static bool endsNest(scf::ForOp loop) {
  auto outer = dyn_cast<scf::ForOp>(loop->getParentOp());
  return outer && llvm::hasSingleElement(outer.getOps<scf::ForOp>()) &&
         outer->getParentOfType<LoopLikeOpInterface>() &&
         llvm::any_of(accessesIn(loop), [&](Access access) {
           return access.isStore() && stepsAlong(access, loop) &&
                  stepsAlong(access, outer);
         });
}

/// Whether `loop` does little at each turn, and that at a listed place.
static bool hasFormOfList(scf::ForOp loop, const MostTrips &mostTrips) {
  WalkResult windows = loop.getBody()->walk([&](LoopLikeOpInterface inner) {
    int64_t turns = 1;
    for (Operation *op = inner; op != loop; op = op->getParentOp()) {
      auto counted = dyn_cast<scf::ForOp>(op);
      if (isa<scf::WhileOp>(op) ||
          (counted &&
           (tripsOf(counted, mostTrips) > kWidestWindow ||
            (turns *= tripsOf(counted, mostTrips)) > kLargestWindow)))
        return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  if (windows.wasInterrupted())
    return false;
  bool visits = false, isLone = isLoneWindow(loop, mostTrips);
  for (Access access : accessesIn(loop)) {
    if (isAtListedPlace(access, loop, isLone, mostTrips))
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

SmallVector<scf::ForOp> stencil::pointListsOf(func::FuncOp kernel,
                                              const MostTrips &mostTrips) {
  SmallVector<scf::ForOp> lists;
  SmallVector<Access> others;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && hasFormOfList(loop, mostTrips) && !endsNest(loop)) {
      lists.push_back(loop);
      return WalkResult::skip();
    }
    if (Access access{op})
      others.push_back(access);
    return WalkResult::advance();
  });
  if (lists.empty())
    return lists;

  // A time loop may step along a series, but that does not make the series a
  // field.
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
    bool isLone = isLoneWindow(loop, mostTrips);
    auto isAtPlace = [&](Access access) {
      return isSwept(access) &&
             isAtListedPlace(access, loop, isLone, mostTrips);
    };
    if (isLone)
      return llvm::any_of(accessesIn(loop), isAtPlace) &&
             (loop.getNumResults() > 0 || isPointwise(loop, mostTrips)) &&
             llvm::all_of(accessesIn(loop), [&](Access access) {
               return !(access.isStore() || isSwept(access)) ||
                      isAtPlace(access);
             });
    // An inner loop of a grid nest may look up indices too, but is not a list
    // of points.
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
      visitsField |= isAtListedPlace(access, loop, isLone, mostTrips);
    }
    return visitsField;
  });
}

scf::ForOp stencil::listAround(Operation *op) {
  while (op && !op->hasAttr(attr::kList))
    op = op->getParentOp();
  return dyn_cast_or_null<scf::ForOp>(op);
}

void stencil::warnOfUnservedLists(func::FuncOp kernel) {
  kernel.walk(
      [](scf::ForOp loop) {
        auto why = loop->getAttrOfType<StringAttr>(attr::kList);
        if (!why)
          return;
        InFlightDiagnostic warning =
            emitWarning(
                loop.getLoc(),
                "every PE goes through all of this list at each step, since ")
            << why.getValue();
        warning.attachNote()
            << "a PE serves only its own points if their places are read from "
               "arrays that the region does not change, each point adds to its "
               "cells or takes their weighted sum, and what it stores goes to "
               "arrays that only such loops use";
      });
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

void stencil::leaveArraysOnHost(func::FuncOp kernel) {
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!op->hasAttr(attr::kList) && isOpTriviallyDead(op))
      op->erase();
  });
  for (BlockArgument array : kernel.getArguments()) {
    unsigned number = array.getArgNumber();
    auto type = dyn_cast<MemRefType>(array.getType());
    if (!kernel.getArgAttrOfType<UnitAttr>(number, attr::kHostReads) ||
        !array.use_empty() || type.getMemorySpace())
      continue;
    SmallVector<int64_t> shape(type.getShape());
    if (auto list = cast_or_null<DictionaryAttr>(kernel.removeArgAttr(
            number, StringAttr::get(kernel.getContext(), attr::kList))))
      shape[list.getAs<IntegerAttr>("axis").getInt()] =
          list.getAs<IntegerAttr>("extent").getInt();
    kernel.setArgAttr(number, attr::kHostReads,
                      DenseI64ArrayAttr::get(kernel.getContext(), shape));
    array.setType(type.clone(SmallVector<int64_t>(shape.size(), 1)));
  }
  updateSignature(kernel);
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
