// How a PE's memory is used.
#ifndef STENCIL_LOWERING_LOWER_MEMORY_H
#define STENCIL_LOWERING_LOWER_MEMORY_H

#include "dialects/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {

/// Marks a global that the library takes by address, not as a DSD.
constexpr llvm::StringLiteral kTableAttr = "csl.table";

/// DSDs and memcpy know only 16 and 32 bits.
mlir::Type storageTypeOf(mlir::Type element);
/// Converts an integer or an index to another width, keeping its low bits.
mlir::Value resize(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::Value value, mlir::Type type);

/// The elements that a buffer takes, with room for a skew, in whole rows of
/// banks.
int64_t paddedSizeOf(mlir::MemRefType type);
int64_t bytesOf(mlir::Type storage, int64_t elements);
int64_t bytesOf(mlir::memref::GlobalOp global);

/// Adds a global to the module around `at`, under a free name like `name`.
mlir::memref::GlobalOp addGlobal(mlir::Operation *at, const llvm::Twine &name,
                                 mlir::MemRefType type,
                                 llvm::ArrayRef<mlir::Attribute> values = {});
mlir::Value addressOf(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::memref::GlobalOp global);
/// The address of a new table that holds `values` from here on.
mlir::Value buildTable(mlir::OpBuilder &builder, mlir::Location loc,
                       const llvm::Twine &name, mlir::ValueRange values);

/// Temporaries overlay each other in one arena for each storage type.
struct ScratchPlan {
  llvm::MapVector<mlir::Value, int64_t> offsets;
  llvm::MapVector<mlir::Type, int64_t> arenas;

  int64_t bytes() const;
};
bool isScratch(mlir::Value buffer);
ScratchPlan planScratch(mlir::Operation *root);

/// An allowance for the kernel's and the library's instructions.
int64_t codeBytesOf(mlir::Operation *root);
/// All that a PE holds, once memory is allocated.
int64_t usedBytesOf(mlir::ModuleOp module, const TargetFacts &facts);
/// What is left of a PE's memory, before any further temporary.
int64_t freeBytesOf(mlir::func::FuncOp function, const TargetFacts &facts);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_MEMORY_H
