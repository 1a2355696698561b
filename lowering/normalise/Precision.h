// Which doubles of a kernel must be exact; see docs/numbers.md.
#ifndef STENCIL_LOWERING_NORMALISE_PRECISION_H
#define STENCIL_LOWERING_NORMALISE_PRECISION_H

#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Updates.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

/// The updates of a float that a nest gathers from its points: a reduction, or
/// the last value assigned. These are formed in f32.
std::optional<UpdateChain> gatheringOf(mlir::OpResult result,
                                       const LoopRoles &roles);

/// Rounds to f32.
llvm::APFloat
roundToFloat(llvm::APFloat value,
             llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);

class Precision {
public:
  /// With `strict`, every double that can be is exact.
  Precision(mlir::func::FuncOp kernel, const LoopRoles &roles, bool strict);

  /// Whether an f64, or an array of them, keeps its type.
  bool isExact(mlir::Value value) const {
    return invariants.contains(value) || exact.contains(value);
  }
  bool isExactTable(mlir::StringAttr name) const {
    return exactTables.contains(name);
  }
  /// Whether it compares f64 values. Otherwise they are rounded first.
  bool isExact(mlir::arith::CmpFOp test) const {
    return exactTests.contains(test);
  }
  /// The operand of a comparison in f32 that must be rounded up or down, so
  /// that the answer is the one that f64 gives.
  std::optional<unsigned> thresholdOf(mlir::arith::CmpFOp test) const;

  /// Whether an f64 loses nothing more as an f32.
  bool isFloat(mlir::Value value) const { return !wide.contains(value); }
  bool isInvariant(mlir::Value value) const {
    return invariants.contains(value);
  }
  /// Whether it may differ from one point of the grid to another.
  bool varies(mlir::Value value) const { return varying.contains(value); }
  /// Whether `op` is double arithmetic that may give another value in f32.
  bool roundsInFloat(mlir::Operation *op) const;
  /// An op that should be exact, but reads an array that is held as f32.
  mlir::Operation *firstSpoilt() const { return spoilt; }

private:
  using Values = llvm::DenseSet<mlir::Value>;

  void findVarying();
  void findReductions();
  void findArrays();
  void findWide();
  void findRecurrences();
  void findNeeds(mlir::Operation *op);
  void need(mlir::Value value);
  void needCondition(mlir::Operation *op);
  void meet(mlir::Value value);
  void meet(mlir::arith::CmpFOp test);
  void meetArray(const ArrayGroup &group);
  bool useThreshold(mlir::arith::CmpFOp test, bool onlyIfFree);
  bool isSpoilt(mlir::Operation *op);

  mlir::func::FuncOp kernel;
  const LoopRoles &roles;
  bool strict;
  std::vector<ArrayGroup> groups;
  /// The group of each array value that may stay f64.
  llvm::DenseMap<mlir::Value, const ArrayGroup *> keepable;
  Values invariants, varying, wide;
  /// The states of reductions, and what is computed from them in their loops.
  Values reducing;
  /// What is computed from arrays of double that are held as f32, and from
  /// floats at each point.
  Values fromRounded, fromFloats;
  /// What is computed from doubles that control code updates at each step.
  Values fromRecurrences;
  /// Sums and products that are small enough for f32 to be exact.
  Values small;

  llvm::SetVector<mlir::Value> needed;
  Values exact;
  llvm::DenseSet<mlir::StringAttr> exactTables;
  llvm::DenseSet<mlir::Operation *> exactTests;
  llvm::DenseMap<mlir::Operation *, unsigned> thresholds;
  mlir::Operation *spoilt = nullptr;
};

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_PRECISION_H
