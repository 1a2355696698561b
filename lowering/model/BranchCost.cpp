#include "lowering/model/BranchCost.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/LinearForm.h"
#include "lowering/analysis/Parity.h"
#include "lowering/analysis/Trips.h"
#include "lowering/model/CodeCost.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;

double model::lanesAround(Operation *op, Pair tile) {
  auto sweep = op->getParentOfType<SweepOp>();
  double lanes = 1;
  while ((op = op->getParentOp()) != sweep) {
    if (op->hasAttr(attr::kParallel))
      lanes *=
          runsOf(op->getRegion(0).front().getTerminator(), op->getParentOp());
    else if (op->hasAttr(kColourAttr))
      lanes /= 4;
    else if (!isa<scf::ForOp>(op) &&
             (!isa<scf::IfOp>(op) || isDefinedIn(op->getOperand(0), sweep)))
      return lanes;
  }
  for (auto [size, lower, upper] :
       llvm::zip_equal(tile, sweep.getLower(), sweep.getUpper()))
    lanes *= double(std::clamp<int64_t>(upper - lower, 1, size));
  return lanes;
}

bool BranchCost::varies(Value value) {
  if (!isDefinedIn(value, sweep))
    return false;
  if (auto known = varying.find(value); known != varying.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool result = true;
  if (!op) {
    Operation *owner = value.getParentBlock()->getParentOp();
    if (owner == sweep)
      result = !isOneColumn;
    else if (loopOfCounter(value))
      result = owner->hasAttr(attr::kParallel);
  } else if (op->getNumRegions() == 0 && !isa<memref::AllocaOp>(op)) {
    result = llvm::any_of(op->getOperands(),
                          [&](Value operand) { return varies(operand); });
  }
  return varying[value] = result;
}

/// Whether `value` depends only on the loop counters. It is then cheap: it is
/// read from a table of indices, or what depends on it is computed once and
/// kept.
bool BranchCost::isOfIndices(Value value) {
  if (!varies(value))
    return true;
  if (auto known = ofIndices.find(value); known != ofIndices.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool result =
      op ? isPure(op) && op->getNumRegions() == 0 &&
               value.getType().isIntOrIndex() &&
               llvm::all_of(op->getOperands(),
                            [&](Value operand) { return isOfIndices(operand); })
         : value.getType().isIndex();
  return ofIndices[value] = result;
}

bool BranchCost::hasVectorForm(Value value) {
  if (!varies(value))
    return true;
  if (auto known = inVectors.find(value); known != inVectors.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  auto all = [&](ValueRange values) {
    return llvm::all_of(values,
                        [&](Value each) { return hasVectorForm(each); });
  };
  bool isInside = isDefinedIn(value, branch), result = false;
  if (!op || op->getNumRegions() || Access(op))
    result = !value.getType().isIndex();
  else if (!isInside && isa<FloatType>(value.getType()))
    result = true;
  else if (isa<arith::CmpIOp>(op) ||
           (isa<arith::SIToFPOp>(op) && wordCostOf(op)))
    result = llvm::all_of(op->getOperands(), [&](Value operand) {
      return isOfIndices(operand) || hasVectorForm(operand);
    });
  else if (vectorKindOf(op) || wordCostOf(op) ||
           (!strict && (functionCostOf(op) ||
                        isa<arith::MaxNumFOp, arith::MinNumFOp>(op))))
    result = !value.getType().isF64() && all(op->getOperands());
  return inVectors[value] = result;
}

BranchCost::BranchCost(scf::IfOp branch, Pair tile, bool strict)
    : branch(branch), sweep(branch->getParentOfType<SweepOp>()),
      isOneColumn(tile == Pair{1, 1}), strict(strict) {
  // All lanes can take a branch together, unless it has results.
  if (!varies(branch.getCondition()) && branch.getNumResults() == 0)
    return;
  constexpr double kStartCycles = 6, kChoiceCycles = 1.5, kChoiceStarts = 10;
  double scalar = kBackEdgeCycles + 2 * kAccessCycles, masked = 0, starts = 0;
  auto addChoices = [&](double count) {
    masked += count * kChoiceCycles;
    starts += count * kChoiceStarts;
  };
  auto isStrided = [&](Value index) {
    return llvm::all_of(linearFormOf(index).terms, [&](LinearForm::Term term) {
      return !isDefinedIn(term.atom, sweep) || loopOfCounter(term.atom) ||
             (isa<BlockArgument>(term.atom) && term.atom.getType().isIndex());
    });
  };
  WalkResult walk = branch.walk([&](Operation *op) -> WalkResult {
    if (auto inner = dyn_cast<scf::IfOp>(op)) {
      addChoices(inner.getNumResults() + 1);
      return success(hasVectorForm(inner.getCondition()));
    }
    // An arm runs for half of the points.
    scalar += cyclesOfScalar(op) / 2;
    if (Access access{op}) {
      addChoices(access.isStore() / (branch.elseBlock() ? 2.0 : 1.0));
      return success(llvm::all_of(access.indices(), isStrided) &&
                     !isDefinedIn(access.buffer(), branch) &&
                     (!access.isStore() || hasVectorForm(op->getOperand(0))));
    }
    if (isa<scf::YieldOp>(op))
      return success(llvm::all_of(op->getOperands(), [&](Value value) {
        return value.getType().isIntOrFloat() &&
               value.getType().getIntOrFloatBitWidth() <= 32 &&
               hasVectorForm(value);
      }));
    if (op->getNumResults() != 1 || op->getNumRegions() || !isPure(op))
      return failure();
    if (varies(op->getResult(0)) && hasVectorForm(op->getResult(0))) {
      double cycles = cyclesInVector(op);
      masked += cycles;
      starts += 2 * cycles;
    }
    return success();
  });
  isQuicker =
      !walk.wasInterrupted() &&
      masked + starts * kStartCycles / lanesAround(branch, tile) < scalar;
}
