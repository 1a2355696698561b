// What each op of a loop nest becomes if a parallel loop is made a vector.
#ifndef STENCIL_LOWERING_LOWER_BAND_H
#define STENCIL_LOWERING_LOWER_BAND_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <memory>

namespace stencil {

enum class Role {
  /// The same in every lane; it runs once.
  Uniform,
  /// Integer arithmetic on the counters, redone wherever it is needed.
  Index,
  /// A parallel loop that adds a dimension to the vectors.
  Dimension,
  /// A loop or a branch that all lanes take together.
  Control,
  /// An array private to a lane.
  Private,
  /// A load or a store that a DSD can describe.
  Strided,
  /// Arithmetic that a DSD operation does.
  Vector,
  /// An addition onto an accumulator, or its minimum or maximum.
  Fold,
  /// Anything else: it gets a scalar loop.
  Scalar
};

/// The larger or the smaller of two floats, however the source spells it. The
/// spellings differ only for NaNs and in the sign of a zero.
struct Extremum {
  bool isMaximum;
  std::array<mlir::Value, 2> operands;

  static std::optional<Extremum> match(mlir::Operation *op);
};

/// The most iterations that `loop` makes; 0 if there is no known bound.
int64_t capacityOf(mlir::scf::ForOp loop);

/// The analysis of one parallel loop. It works on a copy, placed before the
/// loop, in which inner loops carry their values through private arrays.
class Band {
public:
  /// Null if `loop` is not parallel or carries more than reductions.
  static std::unique_ptr<Band> analyse(mlir::scf::ForOp loop, bool strict);
  ~Band() { root.erase(); }

  mlir::scf::ForOp loop() const { return root; }
  Role roleOf(mlir::Operation *op) const { return roles.lookup(op); }
  bool varies(mlir::Value value) const { return varying.contains(value); }
  /// Which of the root's accumulators `value` is a state of, if any.
  std::optional<unsigned> accumulatorOf(mlir::Value value) const;
  /// Whether `op` is computed only when its user asks for it.
  bool isLazy(mlir::Operation *op) const { return consumers.contains(op); }
  /// The last op of its block that computes with the lazy `op`.
  mlir::Operation *consumerOf(mlir::Operation *op) const {
    return consumers.lookup(op);
  }

private:
  Band(mlir::scf::ForOp root, bool strict) : root(root), strict(strict) {}

  bool traceAccumulator(unsigned index);
  bool joins(mlir::scf::ForOp loop) const;
  void carryInMemory(mlir::scf::ForOp &loop);
  bool isStrided(mlir::Operation *op) const;
  bool isVectorExtremum(mlir::Operation *op) const;
  Role classify(mlir::Operation *op) const;
  void visit(mlir::Block &block);
  void enter(mlir::scf::ForOp dimension);
  void chooseLazyOps(mlir::Block &block);

  mlir::scf::ForOp root;
  bool strict;
  /// The dimensions around the op that is being classified.
  llvm::SmallVector<mlir::scf::ForOp> dimensions;
  llvm::DenseMap<mlir::Operation *, Role> roles;
  llvm::DenseSet<mlir::Value> varying;
  llvm::DenseMap<mlir::Value, unsigned> accumulators;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> consumers;
};

/// The operands of `op`, and the outer values that its regions use.
llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_BAND_H
