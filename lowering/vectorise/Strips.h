// Runs a long dimension in parts, so that its temporaries are short.
#ifndef STENCIL_LOWERING_VECTORISE_STRIPS_H
#define STENCIL_LOWERING_VECTORISE_STRIPS_H

#include "lowering/vectorise/Lanes.h"

namespace stencil {

/// Writes `body` so that it runs only if `count` is positive: a DSD cannot be
/// empty.
void unlessEmpty(mlir::OpBuilder &builder, mlir::Location loc,
                 mlir::OpFoldResult count, llvm::function_ref<void()> body);

/// Writes `body` in a loop over strips of `width` lanes, and again for the
/// lanes that are left.
void forEachStrip(
    mlir::OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    llvm::function_ref<void(const LinearForm &first, mlir::OpFoldResult count)>
        body);

/// Writes `body` only once. The last strip overlaps the one before it.
void forEachOverlappingStrip(
    mlir::OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    llvm::function_ref<void(const LinearForm &first, mlir::OpFoldResult count)>
        body);

/// Writes `body` only once, so the count of lanes is known only at run time.
void forEachRaggedStrip(
    mlir::OpBuilder &builder, const LaneDimension &dimension, int64_t width,
    llvm::function_ref<void(const LinearForm &first, mlir::OpFoldResult count)>
        body);

/// The next width to try for `count` lanes, if strips of `width` take `bytes`
/// and there is only `room`; 0 if none is left.
int64_t narrowerWidth(int64_t count, int64_t width, int64_t bytes,
                      int64_t room);
/// The same, among the widths that divide `count`.
int64_t narrowerDivisor(int64_t count, int64_t width, int64_t bytes,
                        int64_t room);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_STRIPS_H
