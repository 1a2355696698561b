// Recognises how a loop updates a scalar: by a reduction or by assignment.
#ifndef STENCIL_LOWERING_ANALYSIS_UPDATES_H
#define STENCIL_LOWERING_ANALYSIS_UPDATES_H

#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// What a float minimum or maximum does when it meets a NaN.
enum class NanRule {
  /// `fmax(m, v)`: the other operand wins.
  Ignore,
  /// `m < v ? v : m`: the old value stays, even if it is the NaN.
  KeepOld,
  /// `m > v ? m : v`: the new value wins, so the order matters.
  TakeNew
};

/// One contribution to a scalar.
struct Update {
  /// It happens just before `site`, if each condition has the given value.
  mlir::Operation *site;
  llvm::SmallVector<std::pair<mlir::Value, bool>, 1> conditions;
  mlir::Value value;
  /// None for an assignment.
  std::optional<Combiner> combiner;
  bool isSubtracted = false;
  NanRule nanRule = NanRule::Ignore;
};

/// All the updates of a scalar. They have one combiner and one NaN rule.
struct UpdateChain {
  llvm::SmallVector<Update> updates;
  /// The loop arguments and results that carry the scalar.
  llvm::SetVector<mlir::Value> carriers;
  /// Whether the updates are only right for an integer that starts as 0 or 1.
  bool startsAsTruth = false;

  std::optional<Combiner> combiner() const { return updates.front().combiner; }
};

/// Whether two values repeat one expression, as `if (f(a) > m) m = f(a)` does.
bool areEqual(mlir::Value first, mlir::Value second, unsigned depth = 16);

/// Whether `chain` is one assignment that runs in every trip of `loop` and of
/// the loops in it, whose last trips are known.
bool isAlwaysAssigned(const UpdateChain &chain, mlir::scf::ForOp loop);

/// The updates of a value that `loop` carries, if nothing else in the loop
/// looks at it.
std::optional<UpdateChain> updatesOf(mlir::scf::ForOp loop, unsigned number);

/// The updates that turn the element that `load` reads into the value that
/// `store` writes, if nothing else looks at it.
std::optional<UpdateChain> updatesOf(mlir::memref::LoadOp load,
                                     mlir::memref::StoreOp store);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_UPDATES_H
