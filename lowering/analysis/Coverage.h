// Whether scratch is filled before it is read.
#ifndef STENCIL_LOWERING_ANALYSIS_COVERAGE_H
#define STENCIL_LOWERING_ANALYSIS_COVERAGE_H

#include "lowering/analysis/Dependence.h"

namespace stencil {

/// An access, with its index along each axis of its array.
struct IndexedAccess {
  Access access;
  llvm::SmallVector<LinearForm, 3> indices;

  /// For an array that has its axes.
  IndexedAccess(Access access);
  IndexedAccess(Access access, llvm::ArrayRef<LinearForm> indices)
      : access(access), indices(indices) {}
};

/// Whether `system` may hold with `load` reading what no store among `elements`
/// has written earlier in the same run of the body of `scope`.
bool mayReadOlder(IntegerSystem &system, const IndexedAccess &load,
                  llvm::ArrayRef<IndexedAccess> elements,
                  mlir::Operation *scope);

/// Whether no load among `elements` can.
bool isFilledBeforeRead(llvm::ArrayRef<IndexedAccess> elements,
                        mlir::Operation *scope);

/// Whether each run of the body of `scope` writes every element that any does
/// during one run of `nest`.
bool writesAllEachTime(llvm::ArrayRef<IndexedAccess> elements,
                       mlir::Operation *scope, mlir::Operation *nest);

/// Whether a run of `nest` is sure to store the element that `access` touches;
/// before the access, if that is in the nest.
bool isSurelyStored(Access access, mlir::Operation *nest);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_COVERAGE_H
