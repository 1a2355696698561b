// Ways to describe arrays, and to make and copy temporary ones.
#ifndef STENCIL_LOWERING_RAISE_ARRAYS_H
#define STENCIL_LOWERING_RAISE_ARRAYS_H

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/ArrayGroups.h"

namespace stencil {

/// The source's name for a buffer.
std::string arrayNameOf(mlir::Value buffer);

/// The bytes that an element takes on a PE.
int64_t elementBytesOf(mlir::MemRefType type);

bool isDistributed(mlir::MemRefType type);

/// `type` with another shape and place on the grid.
mlir::MemRefType typeOnGrid(mlir::Type element, llvm::ArrayRef<int64_t> shape,
                            llvm::ArrayRef<int64_t> axes,
                            llvm::ArrayRef<int64_t> origin);

/// Allocates an array at the top of the function around `user`.
mlir::Value createTemporary(mlir::Operation *user, mlir::MemRefType type,
                            const llvm::Twine &name);

/// The part of an array that some accesses reach.
struct Window {
  /// The indices on each axis; only 0 on an axis that is `fixed`.
  llvm::SmallVector<Interval> ranges;
  /// For a local axis on which all have one run-time index, that index.
  llvm::SmallVector<std::optional<LinearForm>> fixed;

  /// The window of `accesses` during one run of `scope`.
  Window(llvm::ArrayRef<Access> accesses, mlir::Operation *scope);

  bool isEmpty() const;
  /// The array's indices for a position in `ranges`.
  llvm::SmallVector<mlir::Value> indicesAt(mlir::OpBuilder &builder,
                                           mlir::Location loc,
                                           mlir::ValueRange position) const;
};

/// Builds loops around `body`, with constants in place of loops of one trip.
void buildLoops(mlir::OpBuilder &builder, mlir::Location loc,
                llvm::ArrayRef<Interval> ranges,
                llvm::function_ref<void(mlir::ValueRange)> body);

/// Builds `to[toIndices] = from[fromIndices]`.
void buildCopy(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value from,
               mlir::ValueRange fromIndices, mlir::Value to,
               mlir::ValueRange toIndices);

/// Builds `left == right`.
mlir::Value buildEqual(mlir::OpBuilder &builder, mlir::Location loc,
                       const LinearForm &left, const LinearForm &right);

/// Adds `left == right`, or `left >= right`, to `conditions`, unless it plainly
/// holds.
void requireEqual(mlir::OpBuilder &builder, mlir::Location loc,
                  llvm::SmallVectorImpl<mlir::Value> &conditions,
                  const LinearForm &left, const LinearForm &right);
void requireAtLeast(mlir::OpBuilder &builder, mlir::Location loc,
                    llvm::SmallVectorImpl<mlir::Value> &conditions,
                    const LinearForm &left, const LinearForm &right);

/// Builds the conjunction of one or more conditions.
mlir::Value buildAll(mlir::OpBuilder &builder, mlir::Location loc,
                     mlir::ValueRange conditions);

/// Builds an `scf.if` on all of `conditions`, if there are any, and moves the
/// builder into it.
void enterGuard(mlir::OpBuilder &builder, mlir::Location loc,
                mlir::ValueRange conditions);

/// Whether no atom of `form` is defined in `scope`.
bool isInvariantIn(const LinearForm &form, mlir::Operation *scope);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_ARRAYS_H
