// The values of a sweep that need not be computed at every point of every step.
#ifndef STENCIL_REPORT_REPEATEDWORK_H
#define STENCIL_REPORT_REPEATEDWORK_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Dependence.h"

#include "llvm/ADT/MapVector.h"

#include <map>
#include <vector>

namespace stencil::report {

class RepeatedWork {
public:
  /// `timeLoop` may be null.
  RepeatedWork(SweepOp sweep, mlir::Operation *timeLoop);

  /// Whether every step gives `value` the same value.
  bool isFixed(mlir::Value value) const { return formulaOf(value).isFixed; }
  /// Values that are one formula, at the same point or at neighbouring ones,
  /// have the same number.
  const void *numberOf(mlir::Value value) const {
    return formulaOf(value).number;
  }

private:
  using Key = std::vector<intptr_t>;
  struct Formula {
    const void *number = nullptr;
    /// Where it is taken, from each loop counter.
    llvm::SmallMapVector<mlir::Value, int64_t, 4> offsets;
    /// Whether it needs something that only this iteration has.
    bool isPinned = false;
    bool isFixed = false;
  };

  Formula formulaOf(mlir::Value value) const;
  Formula formulaOfLoad(Access load);
  Formula formulaOfArithmetic(mlir::Operation *op);
  const void *intern(Key key) { return &keys[std::move(key)]; }

  SweepOp sweep;
  mlir::Operation *timeLoop;
  llvm::SetVector<mlir::Value> writtenInSweep, writtenInStep;
  llvm::DenseMap<mlir::Value, Formula> formulas;
  std::map<Key, char> keys;
};

} // namespace stencil::report

#endif // STENCIL_REPORT_REPEATEDWORK_H
