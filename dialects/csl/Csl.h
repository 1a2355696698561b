#ifndef STENCIL_DIALECTS_CSL_CSL_H
#define STENCIL_DIALECTS_CSL_CSL_H

#include "dialects/Target.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace csl {
struct Routine;
} // namespace csl

#include "dialects/csl/CslDialect.h.inc"
#include "dialects/csl/CslEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/csl/CslTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/csl/CslOps.h.inc"

namespace csl {

/// The function that the host launches.
constexpr llvm::StringLiteral kEntry = "run";

/// The identifiers that an op's values are printed with.
constexpr llvm::StringLiteral kNamesAttr = "csl.names";
/// The line of the source to print above an op.
constexpr llvm::StringLiteral kSourceAttr = "csl.source";

/// Whether `name` is free in pe.csl: an identifier that neither CSL nor the
/// head of that file has a use for.
bool isFreeName(llvm::StringRef name);

/// The bits of a scalar on a PE.
inline unsigned widthOf(mlir::Type type) {
  return type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
}

/// Whether cslc can work `value` out from constants and parameters.
bool isComptime(mlir::Value value);

} // namespace csl

#endif // STENCIL_DIALECTS_CSL_CSL_H
