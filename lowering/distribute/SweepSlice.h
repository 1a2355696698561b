// Cuts a sweep into several over the same box, which pass values on in
// temporary grids.
#ifndef STENCIL_LOWERING_DISTRIBUTE_SWEEPSLICE_H
#define STENCIL_LOWERING_DISTRIBUTE_SWEEPSLICE_H

#include "dialects/stencil/Levels.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {

/// How many times each point of its sweep may compute `value`; none if its
/// loops do not say.
std::optional<int64_t> instancesOf(mlir::Value value);

/// For results of ops in a sweep, the grids that hold all their instances.
using Relays = llvm::MapVector<mlir::Value, mlir::Value>;
Relays allocateRelays(SweepOp sweep, llvm::ArrayRef<mlir::Value> values);

/// Some ops of a sweep, with all that they need.
class SweepSlice {
public:
  /// A value for which `isGiven` holds is not computed, but loaded.
  explicit SweepSlice(SweepOp sweep,
                      std::function<bool(mlir::Value)> isGiven = nullptr)
      : sweep(sweep), isGiven(std::move(isGiven)) {}

  void add(mlir::Value value);
  void add(mlir::Operation *op);
  void addStores();
  void addReductions();

  bool computes(mlir::Value value) const {
    return values.contains(value) && !loaded.contains(value);
  }
  llvm::ArrayRef<mlir::Operation *> operations() const {
    return ops.getArrayRef();
  }
  /// The given values that it needs.
  llvm::ArrayRef<mlir::Value> inputs() const { return loaded.getArrayRef(); }

  /// Builds it ahead of the sweep, whose order it keeps if it has the stores.
  /// It loads its inputs from `relays`, and stores there the rest that it has.
  SweepOp build(const Relays &relays);

private:
  void copy(mlir::OpBuilder &builder, mlir::Block &block, const Relays &relays);
  void copyOp(mlir::OpBuilder &builder, mlir::Operation *op,
              const Relays &relays);

  SweepOp sweep;
  std::function<bool(mlir::Value)> isGiven;
  llvm::SetVector<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Value> values;
  llvm::SetVector<mlir::Value> loaded;
  bool hasStores = false, hasReductions = false;
  mlir::IRMapping mapping;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_SWEEPSLICE_H
