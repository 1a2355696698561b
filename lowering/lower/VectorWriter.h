// The state that the parts of `buildVectorCode` share.
#ifndef STENCIL_LOWERING_LOWER_VECTORWRITER_H
#define STENCIL_LOWERING_LOWER_VECTORWRITER_H

#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/VectorOps.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/VectorCode.h"

#include "mlir/IR/IRMapping.h"

namespace stencil {

class VectorWriter {
public:
  VectorWriter(mlir::OpBuilder &builder, const Band &band,
               const TargetFacts &facts, bool strict)
      : builder(builder), band(band), facts(facts), strict(strict) {}

  llvm::SmallVector<mlir::Value> writeDimension(mlir::scf::ForOp loop,
                                                const Strip &strip,
                                                mlir::ValueRange accumulators);
  double cycles = 0;

private:
  struct Dimension {
    mlir::Value counter;
    int64_t step;
    Strip strip;
  };

  /// Where a result is written. `store` is set if that is the user's array.
  struct Target {
    View view;
    mlir::Operation *store = nullptr;
  };

  llvm::SmallVector<mlir::Value> writeBlock(mlir::Block &block);
  void writeOp(mlir::Operation *op);
  void writeControl(mlir::Operation *op);
  void saveLoadsClobberedBy(mlir::Operation *writer);

  /// A scalar for a uniform value, otherwise a view of its lanes.
  mlir::Value operandOf(mlir::Value value);
  View lanesOf(mlir::Value value);
  View lanesOf(Access access);
  View newTemporary(mlir::Type element, mlir::Location loc,
                    llvm::ArrayRef<int64_t> shape = {});
  View overBand(View view) const;
  bool isPending(mlir::Value value, Role role) const;
  double laneCount() const;
  LinearForm mapped(const LinearForm &form) const;

  // VectorArithmetic.cpp
  void computeInto(mlir::Value value, const Target &target);
  void computeVectorOp(mlir::Operation *op, const Target &target);
  void computeExtremum(mlir::Operation *op, const Extremum &extremum,
                       const Target &target);
  void writeFold(mlir::Operation *op);
  void unlessNaN(llvm::ArrayRef<mlir::Value> operands, mlir::Location loc,
                 llvm::function_ref<void()> vectorForm,
                 llvm::function_ref<void()> scalarForm);
  mlir::Value fold(VectorKind kind, mlir::Value start, mlir::Value terms,
                   mlir::Location loc);
  mlir::Value negated(mlir::Value operand, mlir::Location loc);
  void emit(VectorKind kind, mlir::Value destination,
            llvm::ArrayRef<mlir::Value> operands, mlir::Location loc);
  bool reads(mlir::Value value, mlir::Operation *store) const;

  // ScalarLanes.cpp
  void writeScalarOp(mlir::Operation *op);
  void computeByLane(mlir::Value value, const View &view);
  using LaneBody =
      llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange)>;
  void prepareScalar(mlir::Value value, llvm::DenseSet<mlir::Value> &seen);
  llvm::SmallVector<mlir::Value>
  forEachLane(mlir::Location loc, mlir::ValueRange carried, LaneBody body);
  mlir::Value inLane(mlir::Value value);
  View laneOf(View view) const;
  void storeInLane(mlir::Value value, const View &view);

  mlir::OpBuilder &builder;
  const Band &band;
  const TargetFacts &facts;
  bool strict;
  llvm::SmallVector<Dimension> dimensions;
  /// How often the code that is being written runs.
  double repeats = 1;
  /// Uniform values and accumulators.
  mlir::IRMapping scalars;
  /// Computed values, over the dimensions that were open then. A private
  /// array's own axes follow those.
  llvm::DenseMap<mlir::Value, View> vectors;
  /// The counters of the scalar loop that is being written, and its values.
  llvm::SmallVector<mlir::Value> lane;
  mlir::IRMapping laneValues;
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_VECTORWRITER_H
