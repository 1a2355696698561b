// Forms and intervals, each of which needs the other. Private to this folder.
#ifndef STENCIL_LOWERING_ANALYSIS_FORMEVALUATOR_H
#define STENCIL_LOWERING_ANALYSIS_FORMEVALUATOR_H

#include "lowering/analysis/Interval.h"

namespace stencil {

/// Remembers its answers, so it must not outlive a change to the IR.
class FormEvaluator {
public:
  explicit FormEvaluator(mlir::Operation *at = nullptr) : at(at) {}

  LinearForm form(mlir::Value value);
  Interval interval(const LinearForm &form);
  Interval interval(mlir::Value value) { return interval(form(value)); }

  /// The values of an integer type, as a form reads them.
  static Interval rangeOfType(mlir::Type type);

private:
  std::optional<LinearForm> decompose(mlir::Operation *op);
  std::optional<LinearForm> decomposeCast(mlir::Operation *op);
  bool fits(const LinearForm &form, Interval allowed);
  Interval intervalOfAtom(mlir::Value atom);
  Interval intervalOfArgument(mlir::BlockArgument argument);
  Interval intervalOfResult(mlir::OpResult result);

  mlir::Operation *at;
  llvm::DenseMap<mlir::Value, LinearForm> forms;
  llvm::DenseMap<mlir::Value, Interval> intervals;
  /// How far back the interval that is being found lies.
  unsigned depth = 0;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FORMEVALUATOR_H
