// The bytes that data and code take on a PE.
#ifndef STENCIL_LOWERING_MODEL_MEMORYUSE_H
#define STENCIL_LOWERING_MODEL_MEMORYUSE_H

#include "dialects/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {

/// Banks repeat after this many 32-bit words.
constexpr int64_t kBankWords = 4;

/// Marks a global that the library takes by address, not as a DSD.
constexpr llvm::StringLiteral kTableAttr = "csl.table";

/// On a raised kernel: the bytes that a strip of a sweep's columns may take.
constexpr llvm::StringLiteral kStripRoomAttr = "stencil.strip_room";
/// On a kernel: bytes to leave free, since an earlier lowering overran by them.
constexpr llvm::StringLiteral kReservedAttr = "stencil.reserved";

/// DSDs and memcpy know only 16 and 32 bits.
mlir::Type storageTypeOf(mlir::Type element);
/// The elements that a buffer takes, with room for a skew, in whole rows of
/// banks.
int64_t paddedSizeOf(mlir::MemRefType type);
int64_t bytesOf(mlir::Type storage, int64_t elements);
int64_t bytesOf(mlir::memref::GlobalOp global);

/// Temporaries overlay each other in one arena for each storage type.
struct ScratchPlan {
  llvm::MapVector<mlir::Value, int64_t> offsets;
  llvm::MapVector<mlir::Type, int64_t> arenas;

  int64_t bytes() const;
};
bool isScratch(mlir::Value buffer);
ScratchPlan planScratch(mlir::Operation *root);

/// On a function whose code would crowd out its data: the share of it that will
/// be left once its repeated sweeps are calls.
constexpr llvm::StringLiteral kDistinctAttr = "csl.distinct_code";

/// An allowance for the instructions of `root` itself.
int64_t ownCodeBytesOf(mlir::Operation *root);
/// What `root` adds to a PE, with the routines that it calls.
int64_t codeBytesOf(mlir::Operation *root);
/// The same for a lowered kernel and the functions that its sweeps share.
int64_t allCodeBytesOf(mlir::ModuleOp module);
/// All that a PE holds, once memory is allocated.
int64_t usedBytesOf(mlir::ModuleOp module, const TargetFacts &facts);
int64_t reservedBytesOf(mlir::func::FuncOp function);
/// What is left of a PE's memory, before any further temporary.
int64_t freeBytesOf(mlir::func::FuncOp function, const TargetFacts &facts);

} // namespace stencil

#endif // STENCIL_LOWERING_MODEL_MEMORYUSE_H
