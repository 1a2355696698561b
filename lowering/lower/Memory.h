// Builds the globals and tables that a PE's memory holds.
#ifndef STENCIL_LOWERING_LOWER_MEMORY_H
#define STENCIL_LOWERING_LOWER_MEMORY_H

#include "lowering/model/MemoryUse.h"

namespace stencil {

/// Converts an integer or an index to another width, keeping its low bits.
mlir::Value resize(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::Value value, mlir::Type type);

/// Adds a global to the module around `at`, under a free name like `name`.
mlir::memref::GlobalOp addGlobal(mlir::Operation *at, const llvm::Twine &name,
                                 mlir::MemRefType type,
                                 llvm::ArrayRef<mlir::Attribute> values = {});
mlir::Value addressOf(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::memref::GlobalOp global);
/// The address of a new table that holds `values` from here on.
mlir::Value buildTable(mlir::OpBuilder &builder, mlir::Location loc,
                       const llvm::Twine &name, mlir::ValueRange values);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_MEMORY_H
