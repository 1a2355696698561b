// What each op of a loop nest becomes if the nest is written as linalg ops.
#ifndef STENCIL_LOWERING_VECTORISE_BAND_H
#define STENCIL_LOWERING_VECTORISE_BAND_H

#include "lowering/analysis/Dependence.h"
#include "lowering/vectorise/Accumulators.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <memory>

namespace stencil {

/// The analysis of one loop. It works on a copy, placed before the loop, in
/// which inner loops carry their values through private arrays.
class Band {
public:
  enum class Part {
    /// The same in every lane; it runs once.
    Uniform,
    /// Integer arithmetic on the counters, redone wherever it is needed.
    Index,
    /// A loop that adds a dimension to the ops in it.
    Dimension,
    /// A loop or a branch that all lanes take together.
    Control,
    /// An array private to a lane.
    Private,
    /// A load or a store whose elements are a view.
    Strided,
    /// Anything else: it goes into a payload as it is.
    Statement
  };

  /// Null if `loop` can be no dimension. With `keepsOrder`, also if the terms
  /// of a float reduction would change places.
  static std::unique_ptr<Band> analyse(mlir::scf::ForOp loop, bool keepsOrder);
  ~Band() { root.erase(); }

  mlir::scf::ForOp loop() const { return root; }
  Part partOf(mlir::Operation *op) const { return parts.lookup(op); }
  bool varies(mlir::Value value) const { return varying.contains(value); }
  /// Those of the root loop.
  const Accumulators &accumulators() const { return reduced; }
  /// Whether `load` reads the element into which a dimension reduces.
  bool readsPartialResult(mlir::Operation *load) const {
    return updates.contains(load);
  }
  bool mayOverlap(Access first, Access second) const {
    return stencil::mayOverlap(first, second, root, Iteration::Same);
  }

private:
  explicit Band(mlir::scf::ForOp root) : root(root) {}

  void sinkToUsers();
  void carryInMemory(mlir::scf::ForOp loop);
  bool carriesOnlyAccumulators(mlir::scf::ForOp loop) const;
  bool takeAsReduction(mlir::scf::ForOp loop);
  bool isStrided(Access access, llvm::ArrayRef<mlir::scf::ForOp> loops) const;
  Part classify(mlir::Operation *op) const;
  void visit(mlir::Operation *op);
  void visitLoop(mlir::scf::ForOp loop);
  void visit(mlir::Block &block);
  bool reordersFloats();

  mlir::scf::ForOp root;
  /// The dimensions around the op that is being classified.
  llvm::SmallVector<mlir::scf::ForOp> dimensions;
  llvm::DenseMap<mlir::Operation *, Part> parts;
  llvm::DenseSet<mlir::Value> varying;
  Accumulators reduced;
  /// The loads and stores of the elements into which dimensions reduce.
  llvm::DenseSet<mlir::Operation *> updates;
};

/// The most iterations that `loop` makes; 0 if there is no known bound.
int64_t capacityOf(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_BAND_H
