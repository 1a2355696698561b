// The records that a kernel leaves for the host; see docs/kernel-format.md.
#ifndef STENCIL_LOWERING_LOWER_LOG_H
#define STENCIL_LOWERING_LOWER_LOG_H

#include "lowering/lower/LibraryCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

/// Every PE has the same scalars, so each keeps one page of the log, and a long
/// log costs little memory.
class Log {
public:
  struct Needs {
    /// Of one record from each statement, and of the longest.
    int64_t allWords = 0, mostWords = 0;
    /// Whether a statement can repeat with no stop in between.
    bool repeats = false;
  };
  Log(mlir::func::FuncOp kernel, csl::LayoutOp layout, Needs needs,
      int64_t freeBytes);

  void clear(LibraryBuilder &builder) const;
  void append(LibraryBuilder &builder, mlir::ValueRange words) const;
  void setFinished(LibraryBuilder &builder, bool isFinished) const;

  /// Notes that time has passed, which brings the next stop nearer.
  void age(LibraryBuilder &builder, double cycles) const;
  /// Like `age`, and says whether the host should now read the log: it has no
  /// room for another record from each statement, or it is a second old.
  mlir::Value ageAndTest(LibraryBuilder &builder, double cycles) const;

  mlir::DictionaryAttr describe() const;

private:
  mlir::Value position(LibraryBuilder &builder) const;
  mlir::Value deadlineAfter(LibraryBuilder &builder, double cycles) const;

  int64_t width = 0, pageWords = 0, pages = 0;
  /// The words from which on the log counts as full.
  int64_t limit = 0;
  mlir::memref::GlobalOp words, deadline;
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_LOG_H
