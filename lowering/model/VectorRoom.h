// Memory that a pass uses is no longer there for the temporaries of vector
// code, which must then run in narrower strips. This estimates that cost before
// the code exists.
#ifndef STENCIL_LOWERING_MODEL_VECTORROOM_H
#define STENCIL_LOWERING_MODEL_VECTORROOM_H

#include "mlir/IR/Block.h"

namespace stencil::model {

/// What the arithmetic of a block will take as vectors.
struct VectorDemand {
  double lanes = 1;
  /// The cycles to start all its operations once.
  double startCycles = 0;
  /// What its code will grow by.
  int64_t codeBytes = 0;
  /// The most temporaries at one time.
  int64_t temporaries = 0;

  static VectorDemand of(mlir::Block &body, double lanes);
};

class VectorRoom {
public:
  void add(const VectorDemand &demand) { demands.push_back(demand); }
  /// The cycles to start all the strips of all the blocks, if their code and
  /// temporaries have `bytes`. Infinite if that is too few for any vectors.
  double startCycles(int64_t bytes) const;
  int64_t codeBytes() const;

private:
  llvm::SmallVector<VectorDemand> demands;
};

} // namespace stencil::model

#endif // STENCIL_LOWERING_MODEL_VECTORROOM_H
