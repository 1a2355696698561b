#include "lowering/vectorise/VectorPlan.h"

#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/vectorise/IdleScratch.h"
#include "lowering/vectorise/ShortLoops.h"
#include "lowering/vectorise/Strips.h"
#include "lowering/vectorise/VectorWriter.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace stencil;
using Dimensions = SmallVector<unsigned>;
using Rest = VectorPlan::Rest;

/// Whether DSDs can describe every operand along `kept`.
static bool fitsDescriptors(const LaneOp &op, ArrayRef<unsigned> kept) {
  return llvm::all_of(op.operands, [&](const View &view) {
    View vector;
    for (unsigned dim : kept) {
      vector.sizes.push_back(view.sizes[dim]);
      vector.strides.push_back(view.strides[dim]);
    }
    return vector.fitsDescriptor();
  });
}

/// The sets of dimensions along which vectors may run. A vector is parallel or
/// reduces, never both, and a reduction keeps its innermost dimensions so that
/// its terms keep their order.
static SmallVector<Dimensions> vectorShapesOf(const LaneOp &op, bool strict) {
  Dimensions parallel, reducing;
  for (unsigned dim = 0; dim < op.dimensions.size(); ++dim)
    (op.reducesAlong(dim) ? reducing : parallel).push_back(dim);
  SmallVector<Dimensions> shapes;
  for (const Dimensions &alike : {parallel, reducing}) {
    for (unsigned first = 0; first < alike.size(); ++first)
      shapes.emplace_back(ArrayRef(alike).drop_front(first));
    // An outer dimension alone, where the usual choices may all be poor.
    if (alike.size() > 1 && (alike == parallel || !strict) &&
        (op.isPartialReduction() || !fitsDescriptors(op, alike)))
      for (unsigned dim : llvm::drop_end(alike))
        shapes.push_back({dim});
  }
  llvm::erase_if(shapes, [&](const Dimensions &kept) {
    return !fitsDescriptors(op, kept);
  });
  return shapes;
}

/// Rows go first, so that a product of matrices passes through one of a matrix
/// and a vector.
static Dimensions peeledFor(const LaneOp &op, ArrayRef<unsigned> kept) {
  Dimensions left = llvm::to_vector(llvm::seq<unsigned>(op.dimensions.size()));
  Dimensions peeled;
  for (bool reduces : {false, true})
    for (unsigned dim = 0; dim < op.dimensions.size(); ++dim) {
      if (llvm::is_contained(kept, dim) || op.reducesAlong(dim) != reduces)
        continue;
      peeled.push_back(llvm::find(left, dim) - left.begin());
      llvm::erase(left, dim);
    }
  return peeled;
}

static linalg::LinalgOp peel(const LaneOp &op, unsigned dim) {
  bool isInner = dim > 0 || op.isPartialReduction();
  linalg::LinalgOp slice = op.peel(dim);
  if (isInner)
    markIfShort(cast<scf::ForOp>(slice->getParentOp()),
                LaneOp::of(slice)->dimensions);
  return slice;
}

linalg::LinalgOp VectorPlan::applyFirstStep(const LaneOp &op) const {
  return peel(op, peeled.front());
}

void VectorPlan::apply(LaneOp op) const {
  if (isByLane)
    return op.op->setAttr(kByLaneAttr, UnitAttr::get(op.op.getContext()));
  for (unsigned dim : peeled)
    op = *LaneOp::of(peel(op, dim));
  if (width == 0)
    return;
  OpBuilder builder(op.op);
  const LaneDimension &first = op.dimensions.front();
  auto *forEach = rest == Rest::Ragged    ? forEachRaggedStrip
                  : rest == Rest::Overlap ? forEachOverlappingStrip
                                          : forEachStrip;
  forEach(builder, first, width,
          [&](const LinearForm &offset, OpFoldResult size) {
            tileAt(builder, op.op, 0,
                   getAsOpFoldResult(offset.build(builder, first.loc)), size);
          });
  op.op.erase();
}

/// A copy of `op`, placed before it and lowered by `plan`; null if that fails.
static OwningOpRef<scf::ExecuteRegionOp>
buildTrial(const LaneOp &op, const VectorPlan &plan, bool strict) {
  OpBuilder builder(op.op);
  Location loc = op.op->getLoc();
  OwningOpRef trial = scf::ExecuteRegionOp::create(builder, loc, TypeRange());
  builder.createBlock(&trial->getRegion());
  LaneOp copy = op;
  copy.op = cast<linalg::LinalgOp>(builder.clone(*op.op));
  scf::YieldOp::create(builder, loc);
  plan.apply(copy);
  composeViews(*trial);
  for (const LaneOp &part : laneOpsIn(*trial))
    if (failed(writeVectors(part, strict)))
      return nullptr;
  eraseUnusedViews(*trial);
  // Each use has built its own view, and the code will have only one.
  if (plan.width || !plan.peeled.empty()) {
    IRRewriter rewriter(builder);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, *trial);
  }
  return trial;
}

/// Narrows the strips of `plan`, over `count` lanes, until it fits, and prices
/// it. Its temporaries of floats may also use `idle` bytes.
static bool fitAndPrice(VectorPlan &plan, const LaneOp &op, int64_t count,
                        Chip chip, bool strict, int64_t room, int64_t idle) {
  while (auto trial = buildTrial(op, plan, strict)) {
    ScratchPlan scratch = planScratch(*trial);
    int64_t borrowed = std::min(
        idle, 4 * scratch.arenas.lookup(Float32Type::get(op.op->getContext())));
    int64_t bytes = scratch.bytes() - borrowed;
    int64_t code =
        std::max<int64_t>(codeBytesOf(*trial) - codeBytesOf(op.op), 0);
    if (plan.isByLane || scratch.bytes() == 0 || bytes + code <= room) {
      plan.growth = code;
      assumeUnrolled(*trial, room - bytes - code);
      plan.cycles = model::cyclesOf(*trial, chip);
      return true;
    }
    if (code > room)
      return false;
    plan.width = (plan.rest == Rest::None ? narrowerDivisor : narrowerWidth)(
        count, plan.width ? plan.width : count, scratch.bytes(),
        room - code + borrowed);
    if (plan.width == 0)
      return false;
  }
  return false;
}

/// Whether a lane may run twice, since it reads nothing that is written.
static bool mayRepeat(const LaneOp &op) {
  auto results = op.payload().getArguments().drop_front(op.inputCount);
  auto isWritten = [&](const View &input) {
    return llvm::any_of(op.outputs(), [&](const View &output) {
      return mayAlias(input.base, output.base);
    });
  };
  return accessesIn(op.op).empty() &&
         llvm::all_of(results, std::mem_fn(&Value::use_empty)) &&
         llvm::none_of(ArrayRef(op.operands).take_front(op.inputCount),
                       isWritten);
}

/// The ways to end the strips of vectors along `kept`.
static SmallVector<Rest> restsFor(const LaneOp &op, ArrayRef<unsigned> kept) {
  OpFoldResult size = op.dimensions[kept.front()].size;
  SmallVector<Rest> rests{Rest::Copy};
  if (isFixedOnPe(formOf(size)) && mayRepeat(op))
    return {Rest::Copy, Rest::Overlap};
  if (getConstantIntValue(size))
    rests.push_back(Rest::None);
  if (kept.size() == 1 && llvm::all_of(op.operands, [&](const View &view) {
        return llvm::isInt<8>(view.strides[kept.front()]);
      }))
    rests.push_back(Rest::Ragged);
  return rests;
}

VectorPlan VectorPlan::choose(const LaneOp &op, Chip chip, bool strict,
                              int64_t room) {
  VectorPlan best{.isByLane = true};
  fitAndPrice(best, op, 0, chip, strict, room, 0);
  int64_t idle = idleScratchAt(op.op);
  for (const Dimensions &kept : vectorShapesOf(op, strict)) {
    const LaneDimension &first = op.dimensions[kept.front()];
    // A second copy of long code may leave little room for the strips.
    for (Rest rest : restsFor(op, kept)) {
      VectorPlan plan{.peeled = peeledFor(op, kept), .rest = rest};
      bool fits =
          fitAndPrice(plan, op, first.capacity(), chip, strict, room, idle);
      // The code that is saved goes to the other ops.
      double margin =
          rest != Rest::Copy && best.width && plan.growth < best.growth ? 1.02
                                                                        : 1;
      if (fits && plan.cycles < best.cycles * margin)
        best = plan;
      if (fits && (plan.width == 0 || plan.growth < room / 4))
        break;
    }
  }
  return best;
}

VectorPlan VectorPlan::choose(const LaneOp &op, Chip chip, bool strict) {
  auto room = op.op->getAttrOfType<IntegerAttr>(kRoomAttr);
  return choose(op, chip, strict,
                room ? room.getInt()
                     : freeBytesOf(op.op->getParentOfType<func::FuncOp>(),
                                   factsOf(chip)));
}
