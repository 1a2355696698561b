// What a kernel can be specialised on, besides its sizes.
#ifndef STENCIL_LOWERING_NORMALISE_MODES_H
#define STENCIL_LOWERING_NORMALISE_MODES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// A condition that chooses which work is done on the arrays, and that the host
/// can evaluate. It is made of integer arguments and constants by casts,
/// comparisons, `+`, `-`, `&`, `|` and `^`.
struct ModeTest {
  mlir::Value value;
  llvm::SmallVector<unsigned> arguments;
};

/// Slots must have been promoted.
llvm::SmallVector<ModeTest> findModeTests(mlir::func::FuncOp kernel);

/// Reports the errors that the kernel would get whatever is bound at its
/// launch.
mlir::LogicalResult checkUnbound(mlir::func::FuncOp kernel, bool takesDoubles);

/// Makes one of two array arguments stand for both, and gives its number. The
/// other stays, unused. Nothing if they are not arrays of one kind.
std::optional<unsigned> mergeArrays(mlir::func::FuncOp kernel, unsigned one,
                                    unsigned other);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_MODES_H
