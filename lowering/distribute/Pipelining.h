// Runs an ordered sweep as a pipeline: receive, compute, send.
#ifndef STENCIL_LOWERING_DISTRIBUTE_PIPELINING_H
#define STENCIL_LOWERING_DISTRIBUTE_PIPELINING_H

#include "lowering/analysis/PipelinePlan.h"
#include "lowering/analysis/View.h"

namespace stencil {

/// Multiplies out the coefficients in an ordered sweep, and makes products of
/// its divisions by them. Each operation that is saved here shortens the wait
/// of every PE that follows.
void foldCoefficients(SweepOp sweep);

/// Builds the transfers of one ordered sweep, and the loops over its chunks and
/// rows:
///
///     for each chunk of the columns
///       receive the last rows of the PE before, along the outer dimension
///       for each row, or for all at once
///         receive its start from the PE before, along the inner dimension
///         compute it
///         send its end on, and its start back if the next row needs that
///       send the last rows on
///
/// All PEs make the same transfers in the same order, whether or not the sweep
/// reaches them, and each is a chain with no cycle. So none can wait for ever,
/// however short the queues are.
class PipelineBuilder {
public:
  /// Builds the loops over `row` of the tile, or over all of it if that is
  /// null. It takes and gives the sweep's partial results.
  using Points = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::Value row, mlir::ValueRange partials)>;

  /// The arrays must be tiles by now. `chunk` counts trips of the column loop.
  PipelineBuilder(mlir::OpBuilder &builder, const PipelinePlan &plan,
                  const Tiling &level, int64_t chunk);

  llvm::SmallVector<mlir::Value> build(mlir::ValueRange partials,
                                       Points points);

private:
  using Cargo = PipelinePlan::Cargo;
  enum class End { Receiver, Sender, Both };

  llvm::SmallVector<mlir::Value> buildLoop(llvm::StringRef counterName,
                                           int64_t trips,
                                           mlir::ValueRange partials,
                                           Points body);
  llvm::SmallVector<mlir::Value> buildUnrolled(mlir::ValueRange partials,
                                               Points points);
  void confineColumnLoop();
  llvm::SmallVector<mlir::Value> buildChunk(mlir::ValueRange partials,
                                            Points points);
  llvm::SmallVector<mlir::Value>
  buildRows(mlir::Value row, mlir::ValueRange partials, Points points);
  View windowOf(const Cargo &cargo, csl_stencil::Neighbour receiver);
  View slabOf(const Cargo &cargo, const View &window, unsigned dim,
              mlir::Value row);
  void transfer(const Cargo &cargo, unsigned dim, mlir::Value row, bool isLater,
                int64_t filled, int64_t lines, End end);
  void flow(unsigned dim, mlir::Value row, End end);
  void returnRow(const Cargo &cargo, mlir::Value row, bool isLater);

  mlir::OpBuilder &builder;
  const PipelinePlan &plan;
  Tiling level;
  int64_t chunk;
  mlir::Location loc;
  /// The skewed counter at the start of the chunk, if there are several.
  std::optional<LinearForm> chunkStart;
};

} // namespace stencil

#endif // STENCIL_LOWERING_DISTRIBUTE_PIPELINING_H
