// Finds what an integer means by computing it for every value of a counter.
#ifndef STENCIL_LOWERING_ANALYSIS_TABULATOR_H
#define STENCIL_LOWERING_ANALYSIS_TABULATOR_H

#include "lowering/analysis/LinearForm.h"

#include <memory>
#include <vector>

namespace stencil {

/// Follows arithmetic, branches, short `while` loops and constant tables. It
/// remembers its answers, so it must not outlive the values that it was asked.
class Tabulator {
public:
  /// An entry for each value of the counter, read as a form reads it.
  using Column = std::vector<int64_t>;
  static constexpr int64_t kMostEntries = 1 << 21;

  Tabulator(mlir::Value counter, int64_t first, int64_t step, int64_t count);

  /// Null unless `value` follows from the counter alone, and is always defined.
  const Column *columnOf(mlir::Value value);

private:
  std::optional<Column> compute(mlir::OpResult result);
  std::optional<Column> choose(mlir::Value condition, mlir::Value ifTrue,
                               mlir::Value ifFalse);
  std::optional<Column> iterate(mlir::scf::WhileOp loop, unsigned number);
  std::optional<Column> lookUp(mlir::Operation *load);

  size_t count;
  llvm::DenseMap<mlir::Value, std::unique_ptr<Column>> columns;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_TABULATOR_H
