// Whether a branch in a sweep is quicker with both arms run under masks.
#ifndef STENCIL_LOWERING_MODEL_BRANCHCOST_H
#define STENCIL_LOWERING_MODEL_BRANCHCOST_H

#include "lowering/model/Work.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil::model {

/// The elements of a vector that `op`, in a sweep, could be part of.
double lanesAround(mlir::Operation *op, Pair tile);

class BranchCost {
public:
  BranchCost(mlir::scf::IfOp branch, Pair tile, bool strict);

  /// False unless its conditions and all that it computes have vector forms.
  bool isQuickerMasked() const { return isQuicker; }
  /// Whether `value` differs between the lanes of the branch's vectors.
  bool varies(mlir::Value value);

private:
  bool isOfIndices(mlir::Value value);
  bool hasVectorForm(mlir::Value value);

  mlir::scf::IfOp branch;
  mlir::Operation *sweep;
  bool isOneColumn, strict, isQuicker = false;
  llvm::DenseMap<mlir::Value, bool> varying, ofIndices, inVectors;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_BRANCHCOST_H
