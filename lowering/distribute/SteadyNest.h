// Finds what a nest computes alike at every step, and moves it out of the
// steps.
#ifndef STENCIL_LOWERING_DISTRIBUTE_STEADYNEST_H
#define STENCIL_LOWERING_DISTRIBUTE_STEADYNEST_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace stencil {

/// A value to keep for each point.
struct SteadyField {
  mlir::Value value;
  double savedCycles;
  /// If there are any, its reciprocal is kept.
  llvm::SmallVector<mlir::arith::DivFOp> divisions;
  /// If set, it takes the place of what this reads, which nothing needs then.
  mlir::memref::LoadOp home;
};

/// The body of a nest of parallel loops that runs at every step.
class SteadyNest {
public:
  explicit SteadyNest(mlir::scf::ForOp innermost);

  llvm::SmallVector<SteadyField> findFields(bool strict);
  /// `fields`, with the functions that they use in place of those that use any.
  llvm::SmallVector<SteadyField>
  cutAtFunctions(llvm::ArrayRef<SteadyField> fields) const;
  /// What each point saves if just `fields` are kept.
  double savingOf(llvm::ArrayRef<SteadyField> fields) const;
  int64_t lanes() const;
  /// Gives `fields` what homes they can have if just they are kept.
  void findHomes(llvm::MutableArrayRef<SteadyField> fields) const;
  void hoist(llvm::ArrayRef<SteadyField> fields);

private:
  using Body = llvm::function_ref<mlir::Value(mlir::OpBuilder &,
                                              mlir::IRMapping &, mlir::Value)>;

  bool isSteady(mlir::Value value);
  bool isUntouched(mlir::Value buffer) const;
  mlir::Operation *computerOf(mlir::Value value) const;
  llvm::SetVector<mlir::Value> partsOf(mlir::Value value) const;
  double cyclesOf(mlir::Value value) const;
  llvm::SmallVector<mlir::Operation *> functionsIn(mlir::Value value) const;
  llvm::SetVector<mlir::Operation *>
  sparedBy(llvm::ArrayRef<SteadyField> fields) const;
  mlir::Value copy(mlir::OpBuilder &builder, mlir::Value value,
                   mlir::IRMapping &mapping) const;
  mlir::Value repeat(mlir::OpBuilder &builder,
                     llvm::ArrayRef<mlir::Operation *> levels,
                     mlir::IRMapping &mapping, mlir::Value carried,
                     Body body) const;
  bool canBeHome(mlir::memref::LoadOp load) const;
  llvm::SmallVector<mlir::Value> indicesIn(mlir::OpBuilder &builder,
                                           mlir::IRMapping &mapping,
                                           const SteadyField &field) const;
  mlir::Value invert(const SteadyField &field, mlir::Value buffer);

  mlir::scf::ForOp innermost;
  /// The outermost loop of the control code; null if nothing can leave it.
  mlir::Operation *steps = nullptr;
  /// The parallel loops, strips and branches between the two, outermost first.
  llvm::SmallVector<mlir::Operation *> levels;
  llvm::SmallVector<mlir::Value> counters;
  llvm::DenseMap<mlir::Value, bool> steady;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_STEADYNEST_H
