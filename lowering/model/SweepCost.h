// The arithmetic of a sweep, as a function of the tile.
#ifndef STENCIL_LOWERING_MODEL_SWEEPCOST_H
#define STENCIL_LOWERING_MODEL_SWEEPCOST_H

#include "lowering/analysis/ReadPlan.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/model/Options.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil::model {

class SweepCost {
public:
  SweepCost(SweepOp sweep, const Options &options);

  /// One run on the busiest PE. It never falls as the tile grows.
  double cycles(Extents tile) const;
  int64_t instructions() const { return opCount; }
  /// Whether `value` differs between points or between turns of a loop.
  bool varies(mlir::Value value) const { return varying.contains(value); }
  /// Whether `op` becomes a product with a value that does not vary.
  bool scales(mlir::Operation *op) const;

private:
  /// The ops that stand directly in one block.
  struct Stretch {
    /// For each point.
    double runs = 1;
    /// The points that run it; a guard may single one out.
    Extents box;
    /// The length of its vectors along local axes, and whether they can also
    /// run across the tile.
    double lanes = 1;
    bool spansTile = true, isLoopBody = false;

    /// If all is scalar, and the part of that which forms addresses.
    double scalarCycles = 0, addressCycles = 0;
    /// Otherwise: the vectors' start-ups, their time for each element, and the
    /// time of what stays scalar.
    double startCycles = 0, elementCycles = 0, leftCycles = 0;
    int64_t vectors = 0;
  };

  void addBlock(mlir::Block &block, Stretch place);
  void addBranch(mlir::scf::IfOp branch, Stretch place);
  bool narrow(mlir::Value condition, Stretch &place) const;
  void addOp(mlir::Operation *op, Stretch &stretch);
  bool addPairOp(mlir::Operation *op, Stretch &stretch);
  bool isFused(mlir::Operation *op) const;
  std::optional<std::pair<VectorKind, int>>
  vectorFormOf(mlir::Operation *op) const;

  SweepOp sweep;
  Chip chip;
  bool vectorises, folds;
  llvm::DenseSet<mlir::Value> varying;
  std::vector<Stretch> stretches;
  int64_t opCount = 0;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_SWEEPCOST_H
