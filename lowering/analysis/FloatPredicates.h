#ifndef STENCIL_LOWERING_ANALYSIS_FLOATPREDICATES_H
#define STENCIL_LOWERING_ANALYSIS_FLOATPREDICATES_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

/// The predicate that holds just when `predicate` does not.
inline mlir::arith::CmpFPredicate
oppositeOf(mlir::arith::CmpFPredicate predicate) {
  using enum mlir::arith::CmpFPredicate;
  // In the order of the predicates.
  constexpr std::array kOpposites{AlwaysTrue, UNE, ULE, ULT,        UGE, UGT,
                                  UEQ,        UNO, ONE, OLE,        OLT, OGE,
                                  OGT,        OEQ, ORD, AlwaysFalse};
  return kOpposites[unsigned(predicate)];
}

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_FLOATPREDICATES_H
