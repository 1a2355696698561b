#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/distribute/BundleSums.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/SteadyNest.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"
#include "lowering/model/VectorRoom.h"

namespace stencil {
#define GEN_PASS_DEF_HOISTFIELDSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static int64_t bytesOf(ArrayRef<SteadyField> fields, int64_t lanes) {
  // For the loop that fills it, and for the test of its reciprocals.
  constexpr int64_t kCodeBytes = 64, kInverseBytes = 448;
  int64_t bytes = 0;
  for (const SteadyField &field : fields)
    bytes += kCodeBytes + (field.divisions.empty() ? 0 : kInverseBytes) +
             (field.home ? 0
                         : bytesOf(storageTypeOf(field.value.getType()),
                                   lanes + kBankWords));
  return bytes;
}

/// Those of `fields` that save most, less what narrower strips then cost.
static SmallVector<SteadyField> choose(const SteadyNest &nest,
                                       SmallVector<SteadyField> fields,
                                       const model::VectorRoom &vectors,
                                       int64_t room, int64_t stripBytes) {
  auto savesMore = [](const SteadyField &first, const SteadyField &second) {
    return first.savedCycles > second.savedCycles;
  };
  llvm::stable_sort(fields, savesMore);
  SmallVector<SteadyField> best;
  double least = vectors.startCycles(room);
  auto consider = [&](SmallVector<SteadyField> some) {
    nest.findHomes(some);
    if (stripBytes > 0 &&
        !llvm::all_of(some,
                      [](const SteadyField &field) { return field.home; }) &&
        bytesOf(some, nest.lanes()) + 2 * vectors.codeBytes() + stripBytes >
            room)
      return;
    double cycles = vectors.startCycles(room - bytesOf(some, nest.lanes()));
    cycles -= nest.savingOf(some) * double(nest.lanes());
    if (cycles < least)
      std::tie(least, best) = std::pair(cycles, some);
  };
  // Try subsets too: a field that can overwrite its source needs no room, so it
  // may be worth keeping when a costlier one does not fit.
  constexpr size_t kMostMixed = 5;
  size_t mixed = std::min(fields.size(), kMostMixed);
  for (unsigned subset = 1; subset < 1U << mixed; ++subset) {
    SmallVector<SteadyField> some;
    for (size_t number = 0; number < mixed; ++number)
      if (subset >> number & 1)
        some.push_back(fields[number]);
    consider(some);
  }
  for (size_t count = mixed + 1; count <= fields.size(); ++count)
    consider({fields.begin(), fields.begin() + count});
  // Many coefficients may come from a few sines and cosines.
  SmallVector<SteadyField> few = nest.cutAtFunctions(fields);
  llvm::stable_sort(few, savesMore);
  for (size_t count = 1; count <= few.size(); ++count)
    consider({few.begin(), few.begin() + count});
  return best;
}

/// The outermost loop that `stream` may leave, or null.
static Operation *steadyLoopOf(csl_stencil::StreamOp stream) {
  Operation *sum = stream.getSum().getDefiningOp<memref::AllocOp>();
  Operation *view =
      stream.getField().getDefiningOp<memref::ReinterpretCastOp>();
  if (!sum || !view || !llvm::all_of(sum->getUsers(), [&](Operation *user) {
        return user == stream || isa<memref::LoadOp>(user);
      }))
    return nullptr;
  Operation *left = nullptr;
  for (Operation *loop = stream->getParentOp();
       isa<scf::ForOp, scf::WhileOp>(loop); loop = loop->getParentOp()) {
    auto isReady = [&](Value value) {
      return !isDefinedIn(value, loop) || value == stream.getSum() ||
             value == stream.getField();
    };
    if (!llvm::all_of(stream->getOperands(), isReady) ||
        !llvm::all_of(view->getOperands(), isReady) ||
        isDefinedIn(view->getOperand(0), loop) ||
        mayWrite(loop, stream.getField()))
      break;
    left = loop;
  }
  return left;
}

/// Takes the sums of unchanging columns out of the steps, and from `room`.
static void hoistStreams(func::FuncOp kernel, const model::VectorRoom &vectors,
                         int64_t &room) {
  SmallVector<csl_stencil::StreamOp> streams;
  kernel.walk([&](csl_stencil::StreamOp op) { streams.push_back(op); });
  for (csl_stencil::StreamOp stream : streams) {
    Operation *loop = steadyLoopOf(stream);
    // Each element is at least sent and received.
    int64_t count = stream.getSum().getType().getNumElements();
    if (!loop || !(vectors.startCycles(room - 4 * count) <
                   vectors.startCycles(room) + 2 * double(count)))
      continue;
    room -= 4 * count;
    for (Value buffer : {Value(stream.getField()), Value(stream.getSum())})
      if (isDefinedIn(buffer, loop))
        buffer.getDefiningOp()->moveBefore(loop);
    stream->moveBefore(loop);
  }
}

namespace {
struct HoistFields : stencil::impl::HoistFieldsPassBase<HoistFields> {
  using HoistFieldsPassBase::HoistFieldsPassBase;

  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    model::VectorRoom vectors;
    // Strips were cut to the room that there was, so they keep their part of
    // it.
    constexpr int64_t kStripTemporaries = 2;
    int64_t stripBytes = 0;
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop->hasAttr(attr::kParallel))
        return;
      loops.push_back(loop);
      double lanes = 1;
      for (auto around = loop; around;
           around = around->getParentOfType<scf::ForOp>())
        if (around->hasAttr(attr::kParallel))
          lanes *= double(std::min(
              intervalOf(LinearForm::atom(around.getInductionVar())).size(),
              kMaxLanes));
      auto demand = model::VectorDemand::of(*loop.getBody(), lanes);
      vectors.add(demand);
      for (Operation *op = loop; op; op = op->getParentOp())
        if (op->hasAttr(kStripsAttr))
          stripBytes =
              std::max(stripBytes, 4 * int64_t(lanes) * kStripTemporaries);
    });
    int64_t room = freeBytesOf(getOperation(), factsOf(chip));
    hoistStreams(getOperation(), vectors, room);
    for (scf::ForOp loop : loops) {
      SteadyNest nest(loop);
      SmallVector<SteadyField> fields =
          choose(nest, nest.findFields(strict), vectors, room, stripBytes);
      room -= bytesOf(fields, nest.lanes());
      if (!fields.empty())
        nest.hoist(fields);
    }
  }
};
} // namespace
