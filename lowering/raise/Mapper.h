// Ranks the ways to lay a kernel on the PEs, and raises it in any of them.
#ifndef STENCIL_LOWERING_RAISE_MAPPER_H
#define STENCIL_LOWERING_RAISE_MAPPER_H

#include "lowering/raise/Directions.h"
#include "lowering/raise/Statement.h"
#include "lowering/raise/Tiles.h"

#include <memory>

namespace stencil {

/// The kernel, raised with some directions along x and y.
struct Raising {
  llvm::SmallVector<unsigned, kGridRank> directions;
  /// How many ever lower limits on the size of a whole series were applied.
  size_t seriesCuts = 0;
  mlir::OwningOpRef<mlir::func::FuncOp> function;
  std::unique_ptr<model::Estimate> estimate;
  /// Under `--fp=strict`, the float sums that lose the source's order.
  size_t reorderedSums = 0;
};

struct Mapping {
  std::shared_ptr<const Raising> raising;
  TileChoice tiling;
  /// Whether x and y are to be exchanged, in the raising and in the tiling.
  bool isTurned = false;
  /// Whether to buffer sums over neighbours, although no option asks for it.
  bool isBuffered = false;

  /// One in a lower tier wins, however slow it is.
  auto tier() const {
    return std::tuple(tiling.fit,
                      tiling.isUsable() ? raising->reorderedSums : 0,
                      tiling.isOnePe());
  }
};

class Mapper {
public:
  Mapper(mlir::func::FuncOp kernel, const Options &options)
      : kernel(kernel), options(options), directions(kernel) {}

  /// At least one mapping, best first; or an error if no axis will do.
  mlir::FailureOr<std::vector<Mapping>> rank();
  /// Makes `target`, which is the kernel or a copy of it, the raised kernel.
  mlir::LogicalResult apply(const Mapping &mapping, mlir::func::FuncOp target);
  /// Reports why a mapping whose tiling is not usable does not fit.
  void reportMisfit(const Mapping &mapping) const;
  /// Such as "axis 0 of 'u' over 8x1 PEs, in tiles of 2x1".
  std::string describe(const Mapping &mapping) const;

private:
  using Choice = llvm::SmallVector<unsigned, kGridRank>;

  mlir::FailureOr<std::vector<Choice>> choices();
  std::shared_ptr<Raising> raise(const Choice &choice);
  std::shared_ptr<Raising> cutSeries(const Raising &whole, size_t cuts) const;
  void finish(Raising &raising) const;
  std::vector<Mapping>
  mappingsOf(const std::shared_ptr<const Raising> &raising) const;
  std::string describe(const Choice &choice) const;
  mlir::InFlightDiagnostic blame(const llvm::Twine &consequence) const;
  void reportObstacle();

  mlir::func::FuncOp kernel;
  Options options;
  Directions directions;
  std::vector<std::pair<Choice, Obstacle>> obstacles;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_MAPPER_H
