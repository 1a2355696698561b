// A loop over tiles, and the loops inside it that run along one tile.
#ifndef STENCIL_LOWERING_NORMALISE_TILELOOPS_H
#define STENCIL_LOWERING_NORMALISE_TILELOOPS_H

#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"

#include <list>

namespace stencil {

/// A loop along one tile. Its *position* is its counter plus `shift` for each
/// tile before this one.
struct TileSpan {
  mlir::scf::ForOp loop;
  int64_t shift;
  /// The positions that each tile visits. Together they leave no gap.
  std::vector<Interval> ranges;
  /// Whether tiles have a rim, and so visit some positions twice.
  bool overlaps = false;

  bool rises() const { return ranges[0].min < ranges[1].min; }
  Interval whole() const { return ranges.front().hull(ranges.back()); }
};

class TileLoops {
public:
  /// Finds the loops that the counter of `tiles` shows to be spans.
  explicit TileLoops(mlir::scf::ForOp tiles);

  mlir::scf::ForOp tiles() const { return outer; }
  const std::list<TileSpan> &spans() const { return found; }
  const TileSpan *spanAround(mlir::Operation *op) const;
  /// Takes for a span a loop around `op` along which `form` has this `drift`.
  void findSpan(mlir::Operation *op, const LinearForm &form, int64_t drift);

  /// How much `form` grows from one tile to the next, at the same position.
  int64_t driftOf(const LinearForm &form, const TileSpan &span) const;
  /// What `form` is in the first tile, once the span runs along all of them.
  LinearForm merged(const LinearForm &form, const TileSpan &span) const;
  /// The values of that form at the positions of one tile.
  Interval windowOf(const LinearForm &form, const TileSpan &span,
                    size_t tile) const;

  /// Whether nothing tells the tiles apart but by position, except for the
  /// addresses of the accesses `exempt`.
  bool seesOnlyPositions(const llvm::DenseSet<mlir::Operation *> &exempt);
  /// After that, whether these are more than the rows of a flat array.
  bool isIntended() const;
  /// After that, removes the loop over tiles and lengthens the spans.
  void merge();

private:
  /// A use that sees the counters, other than to add or scale them.
  struct Observer {
    mlir::OpOperand *use;
    /// For a comparison, the difference of its sides.
    LinearForm form;
    bool isDifference = false;
  };

  std::optional<std::vector<Observer>> observersOf(mlir::ValueRange counters,
                                                   bool mustBeInSpans) const;
  bool addSpan(mlir::scf::ForOp loop, int64_t shift);
  int64_t originOf(const TileSpan &span) const;
  bool crossesRows(const Observer &observer, const TileSpan &span) const;

  mutable mlir::scf::ForOp outer;
  int64_t first = 0, step = 0, count = 0;
  std::list<TileSpan> found;
  std::vector<Observer> observers;
};

/// The only op in `block` that is more than arithmetic, if there is just one.
mlir::Operation *soleWork(mlir::Block *block);

/// The condition around all the work of `loop`, if there is one.
mlir::scf::IfOp guardOf(mlir::scf::ForOp loop);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_TILELOOPS_H
