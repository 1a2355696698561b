// The ops that the stencil dialect shares with xDSL's.
#ifndef STENCIL_DIALECTS_STENCIL_POINTWISE_H
#define STENCIL_DIALECTS_STENCIL_POINTWISE_H

#include "dialects/stencil/Stencil.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

#define GET_OP_CLASSES
#include "dialects/stencil/PointwiseOps.h.inc"

namespace stencil {

/// What field and temp types have in common.
struct Box {
  unsigned rank;
  /// Null if unknown.
  BoundsAttr bounds;
  mlir::Type element;

  /// Nothing unless `type` is a field or a temp.
  static std::optional<Box> of(mlir::Type type);
};

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_POINTWISE_H
