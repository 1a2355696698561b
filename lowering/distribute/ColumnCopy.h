// A temporary grid that holds a part of each column of an array. Neighbours
// then read that, so only the part is sent and only the part has a halo.
#ifndef STENCIL_LOWERING_DISTRIBUTE_COLUMNCOPY_H
#define STENCIL_LOWERING_DISTRIBUTE_COLUMNCOPY_H

#include "lowering/analysis/ColumnReads.h"

namespace stencil {

class ColumnCopy {
public:
  /// One for each array that `loop` reads from neighbours, and for each `kind`
  /// of read. Those that will be streamed are left out.
  static llvm::SmallVector<ColumnCopy, 0>
  planAll(SweepOp sweep, mlir::scf::ForOp loop,
          llvm::function_ref<int64_t(const ColumnRead &)> kind);

  llvm::SmallVector<ColumnRead, 0> reads;

  /// The range of the reads' shifts along the column.
  Interval shifts() const;
  /// The range of their offsets along x or y, with 0.
  Interval offsets(unsigned dim) const;

  /// The elements of a point's column that are copied.
  struct Part {
    LinearForm first;
    int64_t step;
    mlir::Value count;
  };
  /// Writes a sweep that fills the copy, ahead of the sweep that reads it. Each
  /// read then takes the element at `place` plus its own shift from the least.
  void make(int64_t length, mlir::Value place,
            llvm::function_ref<Part(mlir::OpBuilder &, SweepOp)> partOf) const;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_COLUMNCOPY_H
