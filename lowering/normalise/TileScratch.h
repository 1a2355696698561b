// Scratch that each tile fills for itself becomes an array over all the tiles.
#ifndef STENCIL_LOWERING_NORMALISE_TILESCRATCH_H
#define STENCIL_LOWERING_NORMALISE_TILESCRATCH_H

#include "lowering/analysis/Coverage.h"
#include "lowering/normalise/TileLoops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {

/// The accesses of one array in a loop over tiles, taken apart into axes.
struct ScratchUse {
  mlir::Value root;
  llvm::SmallVector<IndexedAccess, 0> elements;
  /// Empty if the array has already grown, and so has its axes.
  llvm::SmallVector<int64_t> strides;
  /// The axis that follows the spans, and how it drifts from tile to tile.
  unsigned axis = 0;
  int64_t drift = 0;
};

/// None if the accesses cannot be taken apart.
std::optional<ScratchUse> scratchUseOf(llvm::ArrayRef<Access> accesses);

/// Finds the axis and the drift of `use`, and the spans that only they show.
bool findDrift(ScratchUse &use, TileLoops &loops);

/// Whether each tile computes for itself all that it reads of the array, just
/// as the tiles that share those points do.
bool isSelfContained(const ScratchUse &use, const TileLoops &loops);

/// The arrays that have grown. Until `finish`, each is an `alloca` with an axis
/// for each index and no true extents.
class GrownArrays {
public:
  /// Call before `loops` are merged, with all the scratch that follows them.
  void grow(llvm::ArrayRef<ScratchUse> uses, const TileLoops &loops);

  /// Makes the arrays flat, and copies to the source's own arrays what the last
  /// tiles would have left there. Fails if that cannot be told.
  mlir::LogicalResult finish(mlir::func::FuncOp kernel);

  static bool hasGrown(mlir::Value root);

private:
  /// What a tile writes of an axis, and what takes that to the source's index.
  struct Written {
    Interval window;
    int64_t offset;
    bool operator==(const Written &) const = default;
  };
  struct Grown {
    /// The source's array: an argument, or else the number of an `alloca`.
    mlir::BlockArgument argument;
    int64_t local = -1;
    llvm::SmallVector<int64_t> rows, strides;
    /// For each axis; empty if it has not grown.
    std::vector<std::vector<Written>> tiles;
    bool canCopy = true;
  };
  struct Copy;

  Grown &recordOf(mlir::Operation *array);
  mlir::memref::AllocaOp declare(const ScratchUse &use, const TileLoops &loops);
  void growAlongGrid(mlir::memref::AllocaOp array, mlir::Value home);
  std::optional<Copy> planCopy(mlir::memref::AllocaOp array, mlir::Value home);

  std::vector<Grown> records;
  int64_t locals = 0;
};

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_TILESCRATCH_H
