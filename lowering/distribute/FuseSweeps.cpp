#include "dialects/stencil/Unobserved.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/distribute/DistributePasses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_FUSESWEEPSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Null unless it is unordered, and on the finest level.
static SweepOp plainSweepAround(Operation *op) {
  auto sweep = op->getParentOfType<SweepOp>();
  return sweep && sweep->getDiscardableAttrDictionary().empty() ? sweep
                                                                : nullptr;
}

static bool isWholeRange(scf::ForOp loop) {
  return loop && loop->hasAttr(attr::kParallel) &&
         isOneInteger(loop.getStep()) &&
         getConstantIntValue(loop.getLowerBound()) &&
         constantTripCount(loop) > 0;
}

static SmallVector<Interval> boxOf(Access access) {
  return llvm::map_to_vector(access.indices(), [](Value index) {
    return intervalOf(linearFormOf(index));
  });
}

/// Whether each run of its sweep stores to all of `boxOf(store)`.
static bool fillsBox(Access store) {
  SweepOp sweep = plainSweepAround(store.operation());
  DenseSet<Value> counters;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (sweep.isEverywhere(dim))
      continue;
    if (sweep.getLower()[dim] >= sweep.getUpper()[dim])
      return false;
    counters.insert(sweep.getCoordinate(dim));
  }
  for (Operation *op = store->getParentOp(); op != sweep;
       op = op->getParentOp()) {
    if (!isWholeRange(dyn_cast<scf::ForOp>(op)))
      return false;
    counters.insert(cast<scf::ForOp>(op).getInductionVar());
  }
  return llvm::all_of(store.indices(), [&](Value index) {
    LinearForm form = linearFormOf(index);
    return form.isConstant() ||
           (form.terms.size() == 1 && form.terms[0].coefficient == 1 &&
            counters.erase(form.terms[0].atom));
  });
}

/// Makes `array` a temporary grid, if it is read only where an earlier sweep of
/// the same block has just filled it.
static void makeTemporary(BlockArgument array) {
  SmallVector<Access> accesses;
  SweepOp first;
  for (Operation *user : array.getUsers()) {
    SweepOp sweep = plainSweepAround(user);
    if (!Access(user) || !sweep ||
        (first && sweep->getBlock() != first->getBlock()))
      return;
    accesses.emplace_back(user);
    if (!first || sweep->isBeforeInBlock(first))
      first = sweep;
  }
  auto covers = [](Access store, Access load) {
    return store.isStore() &&
           plainSweepAround(store.operation())
               ->isBeforeInBlock(plainSweepAround(load.operation())) &&
           fillsBox(store) &&
           llvm::equal(boxOf(store), boxOf(load),
                       [](Interval a, Interval b) { return a.contains(b); });
  };
  if (!first || !llvm::all_of(accesses, [&](Access load) {
        return load.isStore() || llvm::any_of(accesses, [&](Access store) {
                 return covers(store, load);
               });
      }))
    return;
  OpBuilder builder(first);
  auto temporary = memref::AllocOp::create(builder, first.getLoc(),
                                           cast<MemRefType>(array.getType()));
  if (Attribute name = first->getParentOfType<func::FuncOp>().getArgAttr(
          array.getArgNumber(), attr::kName))
    temporary->setAttr(attr::kName, name);
  array.replaceAllUsesWith(temporary);
}

namespace {
/// A sweep whose work at each point is one block.
struct PointWork {
  SweepOp sweep;
  /// The loop along the column, if there is one.
  scf::ForOp loop;

  static std::optional<PointWork> of(SweepOp sweep);
  Block *block() { return loop ? loop.getBody() : sweep.getBody(); }
  SmallVector<Value> counters() {
    SmallVector<Value> all;
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      if (!sweep.isEverywhere(dim))
        all.push_back(sweep.getCoordinate(dim));
    if (loop)
      all.push_back(loop.getInductionVar());
    return all;
  }
};
} // namespace

std::optional<PointWork> PointWork::of(SweepOp sweep) {
  auto loops = llvm::to_vector(sweep.getOps<scf::ForOp>());
  if (loops.empty())
    return PointWork{sweep, nullptr};
  for (Operation &op : sweep.getBody()->without_terminator())
    if (&op != loops[0] && !isPure(&op) && !isa<memref::LoadOp>(op))
      return std::nullopt;
  return isWholeRange(loops[0]) ? std::optional(PointWork{sweep, loops[0]})
                                : std::nullopt;
}

static bool haveSamePoints(PointWork first, PointWork second) {
  return first.sweep.getLower() == second.sweep.getLower() &&
         first.sweep.getUpper() == second.sweep.getUpper() &&
         llvm::equal(first.counters(), second.counters(), [](Value a, Value b) {
           return intervalOf(LinearForm::atom(a)) ==
                  intervalOf(LinearForm::atom(b));
         });
}

/// Whether both touch one element at each point, and no other point does.
static bool meetAtPoint(PointWork producer, Access first, PointWork consumer,
                        Access second) {
  SmallVector<Value> own = producer.counters(), other = consumer.counters();
  for (auto [a, b] : llvm::zip(first.indices(), second.indices())) {
    LinearForm form = linearFormOf(a);
    if (form.terms.size() > 1 ||
        (!form.isConstant() && !llvm::is_contained(own, form.terms[0].atom)))
      return false;
    for (auto [from, to] : llvm::zip_equal(own, other))
      form = form.substitute(from, LinearForm::atom(to));
    if (form != linearFormOf(b))
      return false;
  }
  return first.buffer() == second.buffer() &&
         llvm::all_of(own, [&](Value counter) {
           return llvm::any_of(first.indices(), [&](Value index) {
             return linearFormOf(index).coefficientOf(counter);
           });
         });
}

/// Whether the producer can wait, and run at each point just ahead of the
/// consumer.
static bool canFuse(PointWork producer, PointWork consumer) {
  if (producer.sweep.getNumResults() ||
      (producer.loop && producer.loop.getNumResults()) ||
      !haveSamePoints(producer, consumer))
    return false;
  SmallVector<Access> delayed = accessesIn(producer.sweep);
  for (Operation *op = producer.sweep; op != consumer.sweep;) {
    op = op->getNextNode();
    if (!isa<SweepOp, memref::AllocOp, memref::LoadOp>(op) && !isPure(op))
      return false;
    for (Access later : accessesIn(op))
      for (Access earlier : delayed)
        if ((earlier.isStore() || later.isStore()) &&
            mayAlias(earlier.buffer(), later.buffer()) &&
            (op != consumer.sweep ||
             !meetAtPoint(producer, earlier, consumer, later)))
          return false;
  }
  return true;
}

static void fuse(PointWork producer, PointWork consumer) {
  for (auto [from, to] :
       llvm::zip_equal(producer.counters(), consumer.counters()))
    from.replaceAllUsesWith(to);
  auto prepend = [](Block *from, Block *to) {
    to->getOperations().splice(to->begin(), from->getOperations(),
                               from->begin(), std::prev(from->end()));
  };
  if (producer.loop) {
    prepend(producer.block(), consumer.block());
    producer.loop.erase();
  }
  prepend(producer.sweep.getBody(), consumer.sweep.getBody());
  producer.sweep.erase();
}

/// Drops a temporary grid that one store fills and one sweep reads at the same
/// points, by making those one sweep. Also drops one that nothing reads.
static bool drop(memref::AllocOp temporary) {
  SmallVector<Access> stores, loads;
  for (Operation *user : temporary->getUsers()) {
    if (!Access(user) || !plainSweepAround(user))
      return false;
    (Access(user).isStore() ? stores : loads).emplace_back(user);
  }
  if (!loads.empty()) {
    if (stores.size() != 1)
      return false;
    auto producer = PointWork::of(plainSweepAround(stores[0].operation()));
    auto consumer = PointWork::of(plainSweepAround(loads[0].operation()));
    if (!producer || !consumer || stores[0]->getBlock() != producer->block() ||
        producer->sweep->getBlock() != consumer->sweep->getBlock() ||
        !haveSamePoints(*producer, *consumer))
      return false;
    bool isOneSweep = producer->sweep == consumer->sweep;
    if (!llvm::all_of(loads, [&](Access load) {
          Operation *holder =
              consumer->block()->findAncestorOpInBlock(*load.operation());
          return holder && meetAtPoint(*producer, stores[0], *consumer, load) &&
                 (!isOneSweep || stores[0]->isBeforeInBlock(holder));
        }))
      return false;
    if (!isOneSweep) {
      if (!producer->sweep->isBeforeInBlock(consumer->sweep) ||
          !canFuse(*producer, *consumer))
        return false;
      fuse(*producer, *consumer);
    }
    for (Access load : loads)
      load->getResult(0).replaceAllUsesWith(stores[0]->getOperand(0));
  }
  for (Access access : llvm::concat<Access>(loads, stores))
    access->erase();
  temporary.erase();
  return true;
}

namespace {
struct FuseSweeps : stencil::impl::FuseSweepsPassBase<FuseSweeps> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    for (BlockArgument array : kernel.getArguments()) {
      unsigned number = array.getArgNumber();
      if (kernel.removeArgAttr(number, attr::kUnobserved) &&
          isa_and_nonnull<GridAttr>(
              cast<MemRefType>(array.getType()).getMemorySpace()))
        makeTemporary(array);
    }
    SmallVector<memref::AllocOp> temporaries;
    kernel.walk([&](memref::AllocOp temporary) {
      if (isa_and_nonnull<GridAttr>(temporary.getType().getMemorySpace()))
        temporaries.push_back(temporary);
    });
    // One fusion may bring the readers of another temporary together.
    for (size_t before = 0; before != temporaries.size();) {
      before = temporaries.size();
      llvm::erase_if(temporaries, drop);
    }
  }
};
} // namespace
