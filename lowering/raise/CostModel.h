// The modelled time and memory of a raised kernel, as functions of the tile.
#ifndef STENCIL_LOWERING_RAISE_COSTMODEL_H
#define STENCIL_LOWERING_RAISE_COSTMODEL_H

#include "lowering/Options.h"
#include "lowering/raise/Arrays.h"

namespace stencil {

/// A size along x and along y.
using Extents = std::array<int64_t, kGridRank>;

/// Sums a kernel up once, so that each tile is quick to judge.
class CostModel {
public:
  CostModel(mlir::func::FuncOp function, const Options &options);

  /// The points that the arrays and sweeps reach.
  Extents grid() const { return extents; }
  Extents pesFor(Extents tile) const;

  /// Loops with run-time bounds count for a nominal number of trips.
  double cycles(Extents tile) const;

  struct Item {
    std::string name;
    int64_t bytes;
  };
  /// The bytes on a PE, by array, with local axes shrunk by `columnScale`.
  std::vector<Item> dataItems(Extents tile, double columnScale = 1) const;
  int64_t dataBytes(Extents tile, double columnScale = 1) const;
  /// An estimate; the allocator makes the exact check.
  int64_t codeBytes() const;

private:
  /// How far loads reach, as distances along x and y.
  struct Halo {
    std::array<Interval, kGridRank> reach{Interval{0, 0}, Interval{0, 0}};
    bool hasCorners = false, isVariable = false;

    int64_t depth(unsigned dim) const { return reach[dim].size() - 1; }
    void add(const Halo &other);
  };
  struct Array {
    llvm::SmallVector<mlir::Value> roots;
    mlir::MemRefType type;
    bool isWritten;
    Halo halo;
  };
  struct Exchange {
    Halo halo;
    int64_t column;
    double runs;
  };
  /// The work of a point. The tile shares the starts of its vectors.
  struct Sweep {
    Extents box;
    double runs;
    double vectorElements = 0, vectorStarts = 0;
    double scalarCycles = 0, scalarTurns = 0;
    /// Float arithmetic that can only be a vector across the tile.
    double tileOps = 0;
  };
  /// A broadcast or an all-reduce along some dimensions.
  struct Collective {
    std::array<bool, kGridRank> along;
    int64_t elements;
    double runs, hopCycles;
  };

  void addSweep(SweepOp op);
  void addWork(mlir::Operation *op, SweepOp around, Sweep &sweep);
  void addReads(SweepOp op, double runs);
  double cyclesOf(const Exchange &exchange, Extents tile) const;

  const TargetFacts &facts;
  bool vectorises, streams;
  Extents extents{1, 1};
  std::vector<Array> arrays;
  llvm::DenseMap<mlir::Value, size_t> arrayOf;
  std::vector<Sweep> sweeps;
  std::vector<Exchange> exchanges;
  std::vector<Collective> collectives;
  double controlOps = 0;
  int64_t opCount = 0, privateBytes = 0;
  /// What one column a PE needs in place of halos, for the hungriest sweep.
  int64_t neighbourBytes = 0;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_COSTMODEL_H
