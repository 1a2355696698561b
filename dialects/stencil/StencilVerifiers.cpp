// Checks the attributes that pass from stage to stage.
#include "dialects/stencil/Stencil.h"

using namespace mlir;
using namespace stencil;

static LogicalResult verifyName(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == attr::kName &&
      !isa<StringAttr>(attribute.getValue()))
    return op->emitOpError("needs a string for ") << attr::kName;
  return success();
}

LogicalResult
StencilDialect::verifyOperationAttribute(Operation *op,
                                         NamedAttribute attribute) {
  return verifyName(op, attribute);
}

LogicalResult
StencilDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned,
                                         NamedAttribute attribute) {
  return verifyName(op, attribute);
}
