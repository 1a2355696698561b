// Strided parts of a buffer. A view of a view is one view of the buffer.
#ifndef STENCIL_LOWERING_ANALYSIS_VIEW_H
#define STENCIL_LOWERING_ANALYSIS_VIEW_H

#include "lowering/analysis/LinearForm.h"

namespace stencil {

/// Cerebras's programs write 0x7fff for an endless DSD.
constexpr int64_t kMaxLanes = 0x7ffe;

LinearForm formOf(mlir::OpFoldResult number);
/// Whether `form` is a constant in the code of each PE.
bool isFixedOnPe(const LinearForm &form);

struct View {
  mlir::Value base;
  /// In elements from the start of `base`, as are the strides.
  LinearForm offset;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  llvm::SmallVector<int64_t> strides;

  /// The elements that a memref value stands for.
  static View of(mlir::Value buffer);

  unsigned rank() const { return sizes.size(); }
  mlir::Type elementType() const;
  /// These two need static sizes.
  int64_t size(unsigned axis) const;
  int64_t count() const;

  View slice(unsigned axis, const LinearForm &start, int64_t size) const;
  /// The view of one rank less at `index` of `axis`.
  View at(unsigned axis, const LinearForm &index) const;
  /// The same elements in the same order, on as few axes as possible, but at
  /// least one.
  View collapsed() const;

  /// Whether a DSD can describe the view, with its axes as they are.
  bool fitsDescriptor() const;

  mlir::Value build(mlir::OpBuilder &builder, mlir::Location loc) const;
  bool operator==(const View &) const = default;
};

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_VIEW_H
