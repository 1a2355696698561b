// Division, roots and elementary functions of f32, as DSD operations. Each is
// right only on a range of arguments, which a guard tests first.
#ifndef STENCIL_LOWERING_VECTORISE_VECTORFUNCTIONS_H
#define STENCIL_LOWERING_VECTORISE_VECTORFUNCTIONS_H

#include "lowering/vectorise/LaneCode.h"

#include <functional>

namespace stencil {

/// A function whose guard has been written.
struct GuardedFunction {
  /// Whether some lane is out of range, so that a scalar loop must run.
  mlir::Value isUnusual;
  /// Writes the rest. The result may lie where an argument does.
  std::function<void(LaneCode &, const LaneOperand &result)> finish;
};

GuardedFunction beginReciprocal(LaneCode &code, const LaneOperand &x);
GuardedFunction beginInverseRoot(LaneCode &code, const LaneOperand &x);
/// `op` is any but a division for which `model::functionCostOf` has a price.
GuardedFunction beginFunction(LaneCode &code, mlir::Operation *op,
                              llvm::ArrayRef<LaneOperand> arguments);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_VECTORFUNCTIONS_H
