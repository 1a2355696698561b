// A store or a contribution in a loop nest, with all that it needs.
#ifndef STENCIL_LOWERING_RAISE_STATEMENT_H
#define STENCIL_LOWERING_RAISE_STATEMENT_H

#include "lowering/raise/GridLoops.h"

namespace stencil {

/// Why a choice of axes does not work. It becomes an error if none does.
struct Obstacle {
  mlir::Location loc;
  std::string message, remedy;
  /// For a dependence, the store that the access at `loc` waits for.
  std::optional<mlir::Location> store;
};
using MaybeObstacle = std::optional<Obstacle>;

/// Which points along one grid dimension run a statement.
struct Owner {
  /// None if every PE does.
  std::optional<LinearForm> coordinate;
  /// The loop that the sweep replaces. Without one, a guard picks the points.
  mlir::scf::ForOp driver;
  Interval range;
  /// That of the level in whose points `coordinate` counts.
  int64_t scale = 1;

  bool operator==(const Owner &other) const {
    return coordinate == other.coordinate && driver == other.driver &&
           scale == other.scale;
  }
};
using Owners = std::array<Owner, kGridRank>;

/// The part of a nest that has to run for some statements.
struct Slice {
  llvm::DenseSet<mlir::Operation *> ops;
  /// Includes just those results and loop arguments that are needed.
  llvm::DenseSet<mlir::Value> values;
};

/// Adds what `sink` needs of the nest at `root`, short of shared arrays.
void addToSlice(Slice &slice, mlir::Operation *sink, mlir::Operation *root);

struct Statement {
  /// A `memref.store` or a `stencil.reduce`.
  mlir::Operation *sink;
  Owners owners;
  Slice slice;
  /// The sink, if it is a store, and its loads; none of private arrays.
  llvm::SmallVector<Access> accesses;

  bool isDrivenBy(mlir::Operation *loop) const {
    return owners[0].driver == loop || owners[1].driver == loop;
  }
  /// Whether the guard along `dim` can stand before all that the sink needs.
  bool isGuardedEarly(unsigned dim, mlir::Operation *root) const;
  /// The coordinate of the point at which `access` runs for this statement;
  /// none if it runs at many.
  std::optional<LinearForm> pointOf(Access access, unsigned dim,
                                    mlir::Operation *root) const;
};

/// Whether `buffer` belongs to one point of the nest at `root`.
bool isPrivate(mlir::Value buffer, mlir::Operation *root);

/// Splits the nest at `root`, on a grid of `rank` dimensions, into the
/// statements that can run.
MaybeObstacle collectStatements(mlir::Operation *root, unsigned rank,
                                std::vector<Statement> &statements);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_STATEMENT_H
