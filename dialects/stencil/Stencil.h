#ifndef STENCIL_DIALECTS_STENCIL_STENCIL_H
#define STENCIL_DIALECTS_STENCIL_STENCIL_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/stencil/StencilDialect.h.inc"
#include "dialects/stencil/StencilEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/stencil/StencilAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/stencil/StencilTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/stencil/StencilOps.h.inc"

namespace stencil {

/// The grid has an x and a y dimension.
constexpr unsigned kGridRank = 2;
/// The axis of a GridAttr along whose dimension the array is copied.
constexpr int64_t kReplicated = -1;

/// The names of attributes that pass from stage to stage; see
/// docs/internals/stages.md.
namespace attr {
constexpr llvm::StringLiteral kName = "stencil.name";
constexpr llvm::StringLiteral kHostType = "stencil.host_type";
constexpr llvm::StringLiteral kHost = "stencil.host";
constexpr llvm::StringLiteral kParallel = "stencil.parallel";
constexpr llvm::StringLiteral kReach = "stencil.reach";
constexpr llvm::StringLiteral kTile = "stencil.tile";
constexpr llvm::StringLiteral kGhosts = "stencil.ghosts";
constexpr llvm::StringLiteral kReadOnly = "stencil.read_only";
} // namespace attr

/// How `type` lies on the grid; replicated if it has no memory space.
GridAttr gridOf(mlir::MemRefType type);

} // namespace stencil

#endif // STENCIL_DIALECTS_STENCIL_STENCIL_H
