// Follows a value that a loop or a linalg op only ever reduces into.
#ifndef STENCIL_LOWERING_VECTORISE_ACCUMULATORS_H
#define STENCIL_LOWERING_VECTORISE_ACCUMULATORS_H

#include "dialects/stencil/Combiners.h"

namespace stencil {

/// The rule by which `use` is combined with something, if it is.
const CombinerRule *ruleAppliedTo(mlir::OpOperand &use);

/// The states of the accumulators of one block.
class Accumulators {
public:
  /// Takes `start` as the accumulator that the block yields at `number`. Fails
  /// unless it is only ever combined with something, always by the same rule,
  /// so that the lanes may take their turns in any order.
  mlir::LogicalResult add(mlir::BlockArgument start, unsigned number);

  bool contains(mlir::Value value) const { return states.contains(value); }
  /// Which accumulator `state` is a state of.
  unsigned numberOf(mlir::Value state) const { return states.at(state); }

private:
  llvm::DenseMap<mlir::Value, unsigned> states;
};

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_ACCUMULATORS_H
