#include "lowering/distribute/FaceArrays.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/HostStatements.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using csl_stencil::TransferOp;

/// Along fewer PEs, a broadcast takes no longer than a halo.
constexpr int64_t kFewestPes = 8;

namespace {
/// Sweeps that run everywhere along a dimension, and all that they store to.
struct Face {
  SetVector<Operation *> updates;
  SetVector<Value> arrays;
  /// The coordinates of the other sweeps that read those arrays.
  Interval readers = Interval::empty();
};
} // namespace

/// The face that `first` updates; none if more than sweeps use its arrays.
static std::optional<Face> faceOf(SweepOp first, unsigned dim) {
  Face face;
  face.updates.insert(first);
  for (size_t next = 0; next < face.updates.size(); ++next) {
    Operation *update = face.updates[next];
    // A reduction would take the first PE's part.
    if (update->getNumResults() > 0 || scaleOf(cast<SweepOp>(update))[dim] != 1)
      return std::nullopt;
    for (Access store : accessesIn(update)) {
      Value array = store.buffer();
      if (!store.isStore() || isDefinedIn(array, update) ||
          !face.arrays.insert(array))
        continue;
      if (!store.type().getMemorySpace() || !sourcesOf(array).empty())
        return std::nullopt;
      for (Operation *user : array.getUsers()) {
        if (isa<HostOp>(user))
          continue;
        auto sweep = user->getParentOfType<SweepOp>();
        if (!sweep || !Access(user) || scaleOf(sweep)[dim] != 1)
          return std::nullopt;
        if (sweep.isEverywhere(dim))
          face.updates.insert(sweep);
        else
          face.readers = face.readers.hull(
              {sweep.getLower()[dim], sweep.getUpper()[dim] - 1});
      }
    }
  }
  return face;
}

static bool readsLines(Operation *sweep, unsigned dim) {
  return llvm::any_of(accessesIn(sweep), [&](Access access) {
    return gridOf(access.type()).getAxes()[dim] != kReplicated;
  });
}

static bool holdsSweep(Operation &op) {
  return op.walk([](SweepOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Moves the arithmetic that gives `value` ahead of `place`, if nothing else
/// is needed.
static bool computeBefore(Value value, Operation *place) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != place->getBlock() || op->isBeforeInBlock(place))
    return true;
  if (!isPure(op) ||
      op->walk([&](Operation *part) -> WalkResult {
          return success(llvm::all_of(part->getOperands(), [&](Value operand) {
            return computeBefore(operand, place);
          }));
        }).wasInterrupted())
    return false;
  op->moveBefore(place);
  return true;
}

/// An op ahead of `company` that runs whenever one of them stops. If they are
/// all branches, such as a check for errors and a snapshot, it runs only then.
static Operation *placeAheadOf(ArrayRef<Operation *> company) {
  Operation *first = company.front();
  if (!llvm::all_of(company, [&](Operation *op) {
        auto branch = dyn_cast<scf::IfOp>(op);
        return branch && computeBefore(branch.getCondition(), first) &&
               llvm::none_of(branch.getElseRegion().getOps(),
                             [](Operation &inner) { return stopsIn(&inner); });
      }))
    return first;
  ImplicitLocOpBuilder builder(first->getLoc(), first);
  Value isDue = first->getOperand(0);
  for (Operation *op : company.drop_front())
    isDue = model::markRare(
        arith::OrIOp::create(builder, isDue, op->getOperand(0)));
  return scf::IfOp::create(builder, isDue, /*withElseRegion=*/false)
      .thenYield();
}

/// Finds an op ahead of each stop. Statements with no sweep between them share
/// a stop, so they get only one.
static void findStops(Operation *holder, SmallVectorImpl<Operation *> &places) {
  SmallVector<Operation *> company;
  auto close = [&] {
    if (company.size() == 1 && isa<scf::IfOp>(company.front()))
      findStops(company.front(), places);
    else if (!company.empty())
      places.push_back(placeAheadOf(company));
    company.clear();
  };
  for (Region &region : holder->getRegions()) {
    for (Operation &op : region.getOps())
      if (holdsSweep(op)) {
        close();
        findStops(&op, places);
      } else if (stopsIn(&op)) {
        company.push_back(&op);
      }
    close();
  }
}

static void confine(const Face &face, unsigned dim, func::FuncOp kernel,
                    const Tiling &tiling) {
  for (Operation *op : face.updates) {
    auto sweep = cast<SweepOp>(op);
    SmallVector<int64_t> lower(sweep.getLower()), upper(sweep.getUpper());
    lower[dim] = face.readers.min;
    upper[dim] = face.readers.min + 1;
    sweep.setLower(lower);
    sweep.setUpper(upper);
  }

  SmallVector<Operation *> places{kernel.front().getTerminator()};
  findStops(kernel, places);
  for (Operation *place : places)
    for (Value array : face.arrays) {
      if (!isa<BlockArgument>(array))
        continue;
      OpBuilder builder(place);
      Location loc = face.updates.front()->getLoc();
      Value owner =
          LinearForm(tiling.peOf(dim, face.readers.min)).build(builder, loc);
      TransferOp::createAlong(builder, loc, TransferOp::Route::Broadcast,
                              {dim, 0, tiling.fabric[dim] - 1}, array, array,
                              Type())
          .getOwnerMutable()
          .assign(owner);
    }
}

void stencil::confineFaceArrays(func::FuncOp kernel, const Tiling &tiling) {
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (tiling.fold || tiling.fabric[dim] < kFewestPes)
      continue;
    kernel.walk([&](SweepOp sweep) {
      if (!sweep.isEverywhere(dim) || !readsLines(sweep, dim) ||
          !sweep->getParentOfType<LoopLikeOpInterface>())
        return;
      std::optional<Face> face = faceOf(sweep, dim);
      if (face && !face->readers.isEmpty() &&
          tiling.peOf(dim, face->readers.min) ==
              tiling.peOf(dim, face->readers.max))
        confine(*face, dim, kernel, tiling);
    });
  }
}
