// Host statements between the allocation of memory and their lowering.
#ifndef STENCIL_LOWERING_LOWER_STOPPARTS_H
#define STENCIL_LOWERING_LOWER_STOPPARTS_H

#include "dialects/stencil/Stencil.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

/// In place of its arrays, a `stencil.host` has their arguments' numbers. It
/// lacks the second list only if it writes no array at all.
constexpr llvm::StringLiteral kReadsAttr = "csl.reads",
                              kWritesAttr = "csl.writes";
/// Marks a `stencil.host` that stands for the first check to fail.
constexpr llvm::StringLiteral kFaultAttr = "csl.fault";

inline llvm::ArrayRef<int64_t> argumentsIn(HostOp statement,
                                           llvm::StringRef list) {
  auto numbers = statement->getAttrOfType<mlir::DenseI64ArrayAttr>(list);
  return numbers ? numbers.asArrayRef() : llvm::ArrayRef<int64_t>();
}

/// Adds the exported function that moves parts of `arrays` to and from a parcel
/// of at most `bytes`, and gives the elements of that. The host names an array
/// by its position in `arrays`.
int64_t addMover(mlir::func::FuncOp kernel,
                 llvm::ArrayRef<mlir::memref::GlobalOp> arrays, int64_t bytes);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_STOPPARTS_H
