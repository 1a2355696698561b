// Temporary grids that hold a window of another array.
#ifndef STENCIL_LOWERING_RAISE_BUFFERPOOL_H
#define STENCIL_LOWERING_RAISE_BUFFERPOOL_H

#include "lowering/raise/Arrays.h"

namespace stencil {

/// Hands out temporary grids, and reuses those of earlier nests.
class BufferPool {
public:
  mlir::Value take(mlir::Operation *user, mlir::MemRefType type,
                   const llvm::Twine &name);
  void releaseAll() { llvm::append_range(idle, std::exchange(taken, {})); }

private:
  llvm::SmallVector<mlir::Value> idle, taken;
};

/// An array that holds, for each axis, the given indices of a larger one.
class PartialCopy {
public:
  /// Index `i` on `axes[d]` of the larger array lies at `i + origin[d]`, on
  /// the level of `source` unless `scale` names another.
  PartialCopy(BufferPool &pool, mlir::Operation *user, mlir::Value source,
              llvm::ArrayRef<Interval> ranges, llvm::ArrayRef<int64_t> axes,
              llvm::ArrayRef<int64_t> origin,
              llvm::ArrayRef<int64_t> scale = {});

  /// Builds a sweep that sets the elements in `part`. Both callbacks take the
  /// indices in the larger array; `when` only those on distributed axes. Where
  /// `pinned` has an index for a local axis, it takes the place of the range.
  void
  fill(mlir::OpBuilder &builder, mlir::Location loc,
       llvm::ArrayRef<Interval> part,
       llvm::function_ref<mlir::Value(llvm::SmallVector<mlir::Value>)> element,
       llvm::function_ref<mlir::Value(mlir::ValueRange)> when = nullptr,
       llvm::ArrayRef<mlir::Value> pinned = {}) const;

  /// Makes `load`, whose window is `window`, read this buffer.
  void redirect(Access load, const Window &window) const;

private:
  mlir::Value array;
  llvm::SmallVector<int64_t> firstIndices;
};

/// Copies what `loads` read to a buffer, just before `root`, and makes them
/// read that.
void takeSnapshot(llvm::ArrayRef<Access> loads, mlir::Operation *root,
                  BufferPool &pool);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_BUFFERPOOL_H
