#include "lowering/model/CodeCost.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/vectorise/BandWriter.h"
#include "lowering/vectorise/ShortLoops.h"
#include "lowering/vectorise/Strips.h"
#include "lowering/vectorise/VectorPlan.h"
#include "lowering/vectorise/VectorisePasses.h"

#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_LOOPSTOLINALGPASS
#include "lowering/vectorise/VectorisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// What an op will cost once it is lowered.
struct Outlook {
  double cycles;
  /// The bytes of its further code, and of the temporaries that live around it.
  int64_t growth, around;
};

/// The linalg form of a loop, placed before it until one of them is chosen.
struct RaisedNest {
  OwningOpRef<scf::ExecuteRegionOp> code;
  /// Of the temporaries that pass between its ops.
  int64_t bytes = 0;
  double cycles = 0;
  SmallVector<std::pair<Operation *, Outlook>> ops;
};

struct LoopsToLinalg : stencil::impl::LoopsToLinalgPassBase<LoopsToLinalg> {
  using LoopsToLinalgPassBase::LoopsToLinalgPassBase;

  void runOnOperation() override;

private:
  int64_t freeBytes() const;
  void price(RaisedNest &nest);
  RaisedNest raiseToFit(scf::ForOp loop);
  void adopt(RaisedNest &nest, Operation *loop);
  void raise(Operation *op);

  int64_t freeAtFirst = 0;
  DenseMap<Operation *, Outlook> outlooks;
};
} // namespace

static RaisedNest buildNest(const Band &band, int64_t width) {
  scf::ForOp loop = band.loop();
  OpBuilder builder(loop);
  auto code = scf::ExecuteRegionOp::create(builder, loop.getLoc(),
                                           loop.getResultTypes());
  builder.createBlock(&code.getRegion());
  SmallVector<Value> results = writeBand(builder, band, width);
  scf::YieldOp::create(builder, loop.getLoc(), results);
  return {code, planScratch(code).bytes()};
}

/// Whether `nest` is one op, among whose plans are all the forms that `loop`
/// could take if only its inner loops were raised.
static bool leavesNoChoice(const RaisedNest &nest, scf::ForOp loop) {
  if (nest.ops.size() != 1)
    return false;
  if (!loop.getBody()
           ->walk([](scf::ForOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return true;
  LaneOp op = *LaneOp::of(nest.ops.front().first);
  auto mayBeUniformInside = [](Operation &inner) {
    return inner.getNumRegions() || Access(&inner) ||
           isa<linalg::IndexOp>(inner);
  };
  if (op.op->getParentOfType<scf::ForOp>() !=
          loop->getParentOfType<scf::ForOp>() ||
      llvm::any_of(op.payload(), mayBeUniformInside))
    return false;
  return op.isPartialReduction() ||
         llvm::all_of(ArrayRef(op.operands).take_front(op.inputCount),
                      [](const View &view) { return view.strides.back(); });
}

int64_t LoopsToLinalg::freeBytes() const {
  int64_t bytes = freeAtFirst;
  for (const Outlook &outlook : llvm::make_second_range(outlooks))
    bytes -= outlook.growth;
  return bytes;
}

void LoopsToLinalg::price(RaisedNest &nest) {
  Operation *code = *nest.code;
  OwningOpRef<Operation *> trial = OpBuilder(code).clone(*code);
  int64_t room = freeBytes() - nest.bytes;
  assumeUnrolled(*trial, room);
  DenseMap<Operation *, double> planned;
  for (auto [op, copy] : llvm::zip_equal(laneOpsIn(code), laneOpsIn(*trial))) {
    VectorPlan plan = VectorPlan::choose(copy, chip, strict, room);
    room -= plan.growth;
    planned[copy.op] = plan.cycles;
    nest.ops.push_back({op.op, {plan.cycles, plan.growth, nest.bytes}});
  }
  nest.cycles = model::cyclesOf(*trial, chip, [&](Operation *op) {
    return planned.contains(op) ? std::optional(planned[op]) : std::nullopt;
  });
}

RaisedNest LoopsToLinalg::raiseToFit(scf::ForOp loop) {
  std::unique_ptr<Band> band = Band::analyse(loop, strict || !optimise);
  RaisedNest best;
  for (int64_t width = band ? capacityOf(loop) : 0; width > 1;) {
    RaisedNest nest = buildNest(*band, width);
    if (!optimise && nest.bytes > 0)
      break;
    if (!optimise)
      return nest;
    int64_t bytes = nest.bytes, room = freeBytes() - codeBytesOf(*nest.code);
    if (bytes == 0 || bytes <= room) {
      price(nest);
      if (!best.code || nest.cycles < best.cycles)
        std::swap(best, nest);
    }
    // The ops may want the other half for temporaries of their own.
    if (bytes == 0 || bytes <= room / 2)
      break;
    width = narrowerWidth(capacityOf(loop), width, bytes, room / 2);
  }
  return best;
}

void LoopsToLinalg::adopt(RaisedNest &nest, Operation *loop) {
  loop->walk([&](linalg::LinalgOp op) { outlooks.erase(op); });
  outlooks.insert(nest.ops.begin(), nest.ops.end());
  IRRewriter rewriter(loop);
  Block &code = nest.code->getRegion().front();
  Operation *yield = code.getTerminator();
  rewriter.inlineBlockBefore(&code, loop);
  rewriter.replaceOp(loop, yield->getOperands());
  yield->erase();
}

void LoopsToLinalg::raise(Operation *op) {
  if (isa<linalg::LinalgOp>(op))
    return;
  auto loop = dyn_cast<scf::ForOp>(op);
  RaisedNest nest = loop ? raiseToFit(loop) : RaisedNest();
  if (nest.code && (!optimise || leavesNoChoice(nest, loop)))
    return adopt(nest, op);
  for (Region &region : op->getRegions())
    for (Operation *inner :
         llvm::to_vector(llvm::make_pointer_range(region.getOps())))
      raise(inner);
  if (nest.code &&
      nest.cycles <= model::cyclesOf(op, chip, [&](Operation *inner) {
        return outlooks.contains(inner) ? std::optional(outlooks[inner].cycles)
                                        : std::nullopt;
      }))
    adopt(nest, op);
}

void LoopsToLinalg::runOnOperation() {
  func::FuncOp function = getOperation();
  outlooks.clear();
  freeAtFirst = freeBytesOf(function, factsOf(chip));
  raise(function);
  // Only now is it known how much all the code will grow.
  int64_t free = freeBytes();
  for (auto [op, outlook] : outlooks)
    op->setAttr(kRoomAttr, Builder(op).getI64IntegerAttr(free + outlook.growth -
                                                         outlook.around));
  if (!optimise)
    unrollShortLoops(function, /*room=*/0);
}
