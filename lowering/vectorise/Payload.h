// What each op in the payload of a linalg op becomes in vector code.
#ifndef STENCIL_LOWERING_VECTORISE_PAYLOAD_H
#define STENCIL_LOWERING_VECTORISE_PAYLOAD_H

#include "lowering/vectorise/Accumulators.h"
#include "lowering/vectorise/Lanes.h"

#include "llvm/ADT/BitVector.h"

namespace stencil {

/// The larger or the smaller of two floats, however the source spells it. The
/// spellings differ only for NaNs and in the sign of a zero.
struct Extremum {
  bool isMaximum;
  std::array<mlir::Value, 2> operands;

  static std::optional<Extremum> match(mlir::Operation *op);
};

class Payload {
public:
  enum class Form {
    /// The same in every lane; it runs once.
    Uniform,
    /// Integer arithmetic on the lane's indices, redone wherever it is needed.
    Index,
    /// Arithmetic that DSD operations do.
    Vector,
    /// An update of an accumulator that a DSD operation does.
    Fold,
    /// Anything else: it runs lane by lane.
    Scalar
  };

  /// None unless each output has an element for each lane or is an accumulator.
  static std::optional<Payload> analyse(const LaneOp &op, bool strict);

  Form formOf(mlir::Operation *op) const { return forms.lookup(op); }
  bool varies(mlir::Value value) const { return varying.contains(value); }
  /// Whether `value` is an `i1` whose lanes have all their bits alike.
  bool isMask(mlir::Value value) const;
  /// The type of the lanes in which `value` is computed.
  mlir::Type laneTypeOf(mlir::Value value) const;
  bool isVectorExtremum(mlir::Operation *inner) const;
  const Accumulators &accumulators() const { return reduced; }
  /// Whether `op` is computed only when its user asks for it.
  bool isLazy(mlir::Operation *op) const { return lazy.contains(op); }
  /// The operands of the linalg op that are read to run `op`, or to get
  /// `value`, by way of lazy ops.
  const llvm::BitVector &readsOf(mlir::Operation *op) const {
    return reads.at(op);
  }
  llvm::BitVector readsOf(mlir::Value value) const;

private:
  Payload(const LaneOp &op, bool strict) : op(op), strict(strict) {}

  bool isUnchanging(mlir::Operation *inner) const;
  bool needsScalarLoop(mlir::Value value) const;
  bool isCount(mlir::Operation *inner) const;
  bool isOnWords(mlir::Operation *inner) const;
  Form classify(mlir::Operation *inner) const;
  void joinScalarUsers();
  void chooseLazyOps();

  const LaneOp &op;
  bool strict;
  /// Whether DSDs can describe the halves of every operand.
  bool hasHalves = true;
  /// The buffers of the outputs and of the payload's own stores.
  llvm::SetVector<mlir::Value> written;
  llvm::DenseMap<mlir::Operation *, Form> forms;
  llvm::DenseSet<mlir::Value> varying;
  Accumulators reduced;
  llvm::DenseSet<mlir::Operation *> lazy;
  llvm::DenseMap<mlir::Operation *, llvm::BitVector> reads;
};

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_PAYLOAD_H
