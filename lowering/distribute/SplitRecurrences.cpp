#include "lowering/distribute/SplitRecurrences.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Slices.h"
#include "lowering/distribute/BatchReductions.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/WeightedSum.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/Costs.h"
#include "lowering/model/MemoryUse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITRECURRENCESPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// No vector this short is worth its start.
constexpr int64_t kFewestTrips = 8;

namespace {
/// A loop whose trips depend on each other.
class Recurrence {
public:
  explicit Recurrence(scf::ForOp loop)
      : loop(loop),
        counters(intervalOf(LinearForm::atom(loop.getInductionVar()))) {}

  bool isLong() const {
    return counters.isBounded() && counters.size() >= kFewestTrips;
  }
  void gatherFreeTerms();
  /// The temporaries may take `room` bytes.
  void computeAhead(int64_t room);
  void keepLastInRegister();

private:
  bool maySeeStore(Access load);
  void findFree();
  bool isFree(Value value) {
    return !isDefinedIn(value, loop) || value == loop.getInductionVar() ||
           free.contains(value.getDefiningOp());
  }
  SetVector<Operation *> opsFor(Value value);

  scf::ForOp loop;
  Interval counters;
  /// The ops that can run for all trips before any trip does.
  DenseSet<Operation *> free;
};
} // namespace

bool Recurrence::maySeeStore(Access load) {
  return llvm::any_of(accessesIn(loop), [&](Access store) {
    return store.isStore() &&
           (mayOverlap(store, load, loop, Iteration::Later) ||
            (!load->isBeforeInBlock(
                 loop.getBody()->findAncestorOpInBlock(*store.operation())) &&
             mayOverlap(store, load, loop, Iteration::Same)));
  });
}

void Recurrence::findFree() {
  free.clear();
  for (Operation &op : loop.getBody()->without_terminator())
    if (op.getNumRegions() == 0 && op.getNumResults() == 1 &&
        llvm::all_of(op.getOperands(),
                     [&](Value operand) { return isFree(operand); }) &&
        (Access(&op) ? !maySeeStore(Access(&op)) : isMemoryEffectFree(&op)))
      free.insert(&op);
}

/// Reorders each sum so that its free terms are added first.
void Recurrence::gatherFreeTerms() {
  WeightedSums sums(loop);
  for (Operation *root : sums.rootsIn(*loop.getBody())) {
    findFree();
    SmallVector<WeightedTerm> early, late;
    for (const WeightedTerm &term : sums.termsOf(root))
      (!term.value || isFree(term.value) ? early : late).push_back(term);
    if (early.size() < 2 || late.empty())
      continue;
    OpBuilder builder(root);
    Location loc = root->getLoc();
    Value sum;
    for (const WeightedTerm &term : early) {
      Value part = sums.valueOf(term.weight, loc);
      if (term.value)
        part = builder.createOrFold<arith::MulFOp>(loc, term.value, part);
      sum = sum ? arith::AddFOp::create(builder, loc, sum, part) : part;
    }
    late.push_back({sum});
    sums.replace(root, late);
  }
}

SetVector<Operation *> Recurrence::opsFor(Value value) {
  SetVector<Operation *> ops;
  ops.insert(value.getDefiningOp());
  for (size_t next = 0; next < ops.size(); ++next)
    for (Value operand : ops[next]->getOperands())
      if (free.contains(operand.getDefiningOp()))
        ops.insert(operand.getDefiningOp());
  return ops;
}

/// Whether `ops` are quicker as vectors of `trips`, whose result is then
/// loaded.
static bool gainsAsVectors(ArrayRef<Operation *> ops, int64_t trips) {
  double saved = -model::kAccessCycles, starts = 0;
  for (Operation *op : ops) {
    saved += model::cyclesOfScalar(op);
    if (op->getResult(0).getType().isF32() && !Access(op)) {
      saved -= 1;
      starts += 2 * model::kDescriptorCycles;
    }
  }
  return starts > 0 && saved * double(trips) > starts;
}

void Recurrence::computeAhead(int64_t room) {
  findFree();
  SetVector<Value> results;
  DenseSet<Operation *> needed;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!free.contains(&op) || !op.getResult(0).getType().isF32() ||
        llvm::all_of(op.getUsers(),
                     [&](Operation *user) { return free.contains(user); }))
      continue;
    SetVector<Operation *> ops = opsFor(op.getResult(0));
    int64_t bytes = bytesOf(op.getResult(0).getType(), counters.size());
    if (bytes > room || !gainsAsVectors(ops.getArrayRef(), counters.size()))
      continue;
    room -= bytes;
    results.insert(op.getResult(0));
    needed.insert_range(ops);
  }
  if (results.empty())
    return;

  OpBuilder before(loop);
  auto ahead = scf::ForOp::create(before, loop.getLoc(), loop.getLowerBound(),
                                  loop.getUpperBound(), loop.getStep());
  ahead->setAttr(attr::kParallel, before.getUnitAttr());
  before.setInsertionPoint(ahead);
  OpBuilder body(ahead.getBody()->getTerminator());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), ahead.getInductionVar());
  for (Operation &op : *loop.getBody())
    if (needed.contains(&op))
      body.clone(op, mapping);
  for (Value result : results) {
    Location loc = withName(result.getLoc(), "known_part");
    auto indexIn = [&](OpBuilder &builder, scf::ForOp one) {
      return (LinearForm::atom(one.getInductionVar()) - counters.min)
          .build(builder, loc);
    };
    Value column = memref::AllocOp::create(
        before, loc, MemRefType::get({counters.size()}, result.getType()));
    memref::StoreOp::create(body, loc, mapping.lookup(result), column,
                            indexIn(body, ahead));
    OpBuilder here(result.getDefiningOp());
    result.replaceAllUsesWith(
        memref::LoadOp::create(here, loc, column, indexIn(here, loop)));
  }
}

/// Whether `load` reads just what `store` wrote in the trip before.
static bool readsLastTrip(Access load, Access store, scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  LinearForm previous =
      LinearForm::atom(counter) - linearFormOf(loop.getStep());
  return load.buffer() == store.buffer() && load->getParentOp() == loop &&
         store->getParentOp() == loop &&
         load->isBeforeInBlock(store.operation()) &&
         llvm::all_of(load->getOperands(),
                      [&](Value operand) {
                        return isHoistable(operand, loop, counter);
                      }) &&
         llvm::equal(load.indices(), store.indices(),
                     [&](Value read, Value written) {
                       LinearForm form = linearFormOf(written);
                       return linearFormOf(read) ==
                                  form.substitute(counter, previous) &&
                              llvm::none_of(form.terms, [&](auto term) {
                                return term.atom != counter &&
                                       isDefinedIn(term.atom, loop);
                              });
                     }) &&
         llvm::none_of(accessesIn(loop), [&](Access other) {
           return other.isStore() && other.operation() != store.operation() &&
                  shareRoot(other.buffer(), store.buffer());
         });
}

void Recurrence::keepLastInRegister() {
  // The first value is loaded ahead, so there must be a first trip.
  if (intervalOf(linearFormOf(loop.getUpperBound()) -
                 linearFormOf(loop.getLowerBound()))
          .min < 1)
    return;
  SmallVector<Access> accesses = accessesIn(loop);
  SmallVector<std::pair<Access, Access>> pairs;
  for (Access load : accesses)
    for (Access store : accesses)
      if (!load.isStore() && store.isStore() &&
          readsLastTrip(load, store, loop))
        pairs.emplace_back(load, store);
  for (auto [load, store] : pairs) {
    IRRewriter rewriter(loop);
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), loop.getLowerBound());
    Value first = hoist(rewriter, load->getResult(0), loop, mapping);
    loop = cast<scf::ForOp>(**loop.replaceWithAdditionalYields(
        rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
          return SmallVector<Value>{store->getOperand(0)};
        }));
    rewriter.replaceOp(load.operation(), loop.getRegionIterArgs().back());
  }
}

bool stencil::isScalarRecurrence(scf::ForOp loop) {
  for (Operation *op = loop; op; op = op->getParentOp())
    if (op->hasAttr(attr::kParallel))
      return false;
  WalkResult walk = loop.getBody()->walk([](Operation *op) {
    return isa<scf::IfOp>(op) || Access(op) ||
                   (op->getNumRegions() == 0 && isMemoryEffectFree(op))
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !walk.wasInterrupted() &&
         llvm::any_of(accessesIn(loop), [&](Access store) {
           return store.isStore() &&
                  llvm::any_of(store.indices(), [&](Value index) {
                    return linearFormOf(index).coefficientOf(
                        loop.getInductionVar());
                  });
         });
}

namespace {
struct SplitRecurrences
    : stencil::impl::SplitRecurrencesPassBase<SplitRecurrences> {
  using SplitRecurrencesPassBase::SplitRecurrencesPassBase;

  void runOnOperation() override {
    batchReductions(getOperation(), chip);
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (isScalarRecurrence(loop) && Recurrence(loop).isLong())
        loops.push_back(loop);
    });
    if (loops.empty())
      return;
    // The vectors may want the rest for temporaries of their own.
    int64_t room = freeBytesOf(getOperation(), factsOf(chip)) / 2;
    for (scf::ForOp loop : loops) {
      Recurrence recurrence(loop);
      if (!strict)
        recurrence.gatherFreeTerms();
      recurrence.computeAhead(room);
      recurrence.keepLastInRegister();
    }
  }
};
} // namespace
