#include "lowering/analysis/ElementUpdate.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/Bounds.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

#include "mlir/IR/IRMapping.h"

namespace stencil {
#define GEN_PASS_DEF_SPLITSELECTS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// Each choice doubles an access. Further ones stay in its index.
constexpr int kMostChoices = 6;

static SmallVector<Value> addressOf(Access access) {
  SmallVector<Value> address{access.buffer()};
  llvm::append_range(address, access.indices());
  return address;
}

/// Whether `op` only adjusts an index that is data on either side.
static bool picksAmongData(Operation *op) {
  if (!isa<arith::SelectOp>(op) || !op->getResult(0).getType().isInteger())
    return false;
  ValueRange sides = op->getOperands().drop_front();
  return readsData(sides) && countersOf(sides, Through::Sums).empty();
}

/// The first condition that picks between addresses that vary over the grid.
static Value findChoice(Access access, const LoopRoles &roles) {
  SetVector<Value> values(llvm::from_range, addressOf(access));
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!op || op->getNumRegions() || op->getNumOperands() == 0 ||
        !isMemoryEffectFree(op) || isa<FloatType>(values[next].getType()))
      continue;
    if (picksAmongData(op))
      continue;
    if (!op->getOperand(0).getType().isInteger(1))
      values.insert_range(op->getOperands());
    else if (roles.varies(values[next]))
      return op->getOperand(0);
  }
  return nullptr;
}

static void split(Access access, Value condition) {
  IndexBuilder builder(access.operation());
  ElementUpdate update(access);
  auto side = [&](bool truth) {
    return [&, truth](OpBuilder &body, Location loc) {
      IRMapping mapping;
      mapping.map(condition, arith::ConstantOp::create(
                                 body, loc, body.getBoolAttr(truth)));
      SmallVector<Value> address = addressOf(access);
      for (Value &value : address)
        value = substitute(body, value, mapping);
      Access copy = update.copy(body, [&](Access part) {
        part->setOperands(part.bufferOperand().getOperandNumber(),
                          address.size(), address);
      });
      scf::YieldOp::create(body, loc, copy->getResults());
    };
  };
  access->replaceAllUsesWith(
      scf::IfOp::create(builder, condition, side(true), side(false)));
  update.erase();
}

namespace {
struct SplitSelectsPass : stencil::impl::SplitSelectsBase<SplitSelectsPass> {
  void runOnOperation() override {
    for (int round = 0; round < kMostChoices; ++round) {
      LoopRoles roles(getOperation());
      bool changed = false;
      // A store takes the load of its old value with it.
      SetVector<Operation *> accesses;
      for (Access access : accessesIn(getOperation())) {
        accesses.insert(access.operation());
        if (Access old = ElementUpdate(access).old())
          accesses.remove(old.operation());
      }
      for (Operation *access : accesses)
        if (Value condition = findChoice(Access(access), roles)) {
          split(Access(access), condition);
          changed = true;
        }
      if (!changed)
        return;
      simplify(getOperation());
    }
  }
};
} // namespace
