// Writes a linalg op as ops that are one DSD operation each.
#ifndef STENCIL_LOWERING_VECTORISE_VECTORWRITER_H
#define STENCIL_LOWERING_VECTORISE_VECTORWRITER_H

#include "lowering/analysis/VectorOps.h"
#include "lowering/vectorise/LaneCode.h"
#include "lowering/vectorise/Payload.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace stencil {

/// Replaces `op`, unless it reduces in a way that has no vector form.
mlir::LogicalResult writeVectors(const LaneOp &op, bool strict);

class VectorWriter {
public:
  VectorWriter(const LaneOp &op, const Payload &payload, bool strict)
      : builder(op.op), op(op), payload(payload), strict(strict) {}

  void run();

private:
  /// Where a result is written.
  struct Target {
    View view;
    mlir::Location loc;
    /// The operands that may lie there too.
    llvm::BitVector overlaps;
  };
  /// An output that is still to be written.
  struct Output {
    Target target;
    mlir::Value value;
    /// The last op of the payload that must run before it, if any.
    mlir::Operation *after = nullptr;
  };

  // VectorWriter.cpp: the order of the work, and where values are kept.
  void findOutputs();
  void writeOp(mlir::Operation *inner);
  void writeFreeOutputs();
  llvm::BitVector stillNeeded(const Output *except = nullptr) const;
  bool isFree(const Output &output) const;
  void save(const llvm::BitVector &operands);
  Target placeFor(mlir::Value result);
  Target newTemporary(mlir::Type element, mlir::Location loc);
  /// A scalar for a uniform value, otherwise a view of its lanes.
  mlir::Value operandOf(mlir::Value value);
  View lanesOf(mlir::Value value);
  bool isPending(mlir::Value value, Payload::Form form) const;
  bool readsTarget(mlir::Value value, const Target &target) const;
  void writeOutput(const Output &output);
  /// What an arm computes is forgotten after it.
  void branch(mlir::Value condition, mlir::Location loc,
              llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise);
  LaneCode codeAt(mlir::Location loc) { return {builder, op.dimensions, loc}; }

  // VectorArithmetic.cpp
  void computeInto(mlir::Value value, const Target &target);
  mlir::Value takeScale(mlir::Value value, mlir::Value &scale);
  void computeVectorOp(mlir::Operation *inner, const Target &target);
  void computeExtremum(mlir::Operation *inner, const Extremum &extremum,
                       const Target &target);
  void computeFunction(mlir::Operation *inner, const Target &target);
  void computeQuotient(mlir::arith::DivFOp division, const Target &target);
  void writeFold(mlir::Operation *inner);
  mlir::Value testForNaN(llvm::ArrayRef<mlir::Value> operands,
                         mlir::Location loc);
  mlir::Value mayBeNaN(llvm::ArrayRef<mlir::Value> values, mlir::Location loc);
  mlir::Value fold(VectorKind kind, mlir::Value start, mlir::Value terms,
                   mlir::Location loc);
  mlir::Value negated(mlir::Value operand, mlir::Location loc);
  void emit(VectorKind kind, mlir::Value destination,
            llvm::ArrayRef<mlir::Value> operands, mlir::Location loc);

  // VectorWords.cpp
  LaneOperand laneOperandOf(mlir::Value value);
  /// The low 16 bits of an integer, which is extended if it has fewer.
  LaneOperand wordOf(mlir::Value value, LaneCode &code, bool isSigned = true);
  /// As many of the bits of `value` as a lane of `type` holds.
  LaneOperand bitsOf(mlir::Value value, mlir::Type type, LaneCode &code);
  static void widen(const LaneOperand &word, const LaneOperand &wide,
                    LaneCode &code);
  void compareInto(mlir::arith::CmpIPredicate predicate, mlir::Value left,
                   mlir::Value right, const LaneOperand &mask, LaneCode &code);
  LaneOperand maskOf(mlir::Value condition, bool truth, LaneCode &code);
  void blend(const LaneOperand &mask, llvm::function_ref<LaneOperand()> inverse,
             mlir::Value yes, mlir::Value no, const Target &target,
             LaneCode &code);
  void copySign(mlir::Operation *inner, const Target &target);
  void computeChoice(mlir::arith::SelectOp select, const Target &target);
  void convertToFloat(mlir::Operation *inner, const Target &target);
  void computeWord(mlir::Operation *inner, const Target &target);
  void writeCount(mlir::Operation *inner);

  // ScalarLanes.cpp
  void writeScalarOp(mlir::Operation *inner);
  void computeByLane(mlir::Value value, const Target &target);
  void prepareScalar(mlir::Value value, llvm::DenseSet<mlir::Value> &seen);
  mlir::Value inLane(mlir::Value value, GenericBuilder &generic);
  void finishByLane(GenericBuilder &generic, mlir::Location loc);

  mlir::OpBuilder builder;
  const LaneOp &op;
  const Payload &payload;
  bool strict;
  /// The op of the payload that is being written, or was written last.
  mlir::Operation *current = nullptr;
  llvm::SmallVector<Output, 4> outputs;
  /// For each operand, the last op of the payload that reads it.
  llvm::SmallVector<mlir::Operation *> lastReaders;
  /// The operands that have been copied out of harm's way.
  llvm::BitVector saved;
  /// Uniform values and accumulators.
  mlir::IRMapping scalars;
  /// The values that are in memory.
  llvm::DenseMap<mlir::Value, View> vectors;
  /// For each divisor, its reciprocal, and whether that is of no use.
  llvm::DenseMap<mlir::Value, std::pair<LaneOperand, mlir::Value>> reciprocals;
  /// For a value, a condition that holds if any of its lanes is a NaN.
  llvm::DenseMap<mlir::Value, mlir::Value> suspicions;
  /// For a condition and a truth, the lanes in which it has that truth.
  llvm::DenseMap<std::pair<mlir::Value, int>, LaneOperand> masks;
  /// The values of the scalar op that is being written.
  mlir::IRMapping laneValues;
};

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_VECTORWRITER_H
