// A linalg op as a box of lanes, each of which runs the op's payload once.
#ifndef STENCIL_LOWERING_VECTORISE_LANES_H
#define STENCIL_LOWERING_VECTORISE_LANES_H

#include "lowering/analysis/View.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace stencil {

/// On a linalg op: the bytes that its code and its temporaries may take.
constexpr llvm::StringLiteral kRoomAttr = "csl.room";

struct LaneDimension {
  mlir::OpFoldResult size;
  /// That of the source's loop.
  mlir::Location loc;

  /// The most that `size` can be.
  int64_t capacity() const;
};

int64_t laneCountOf(llvm::ArrayRef<LaneDimension> dimensions);

/// `view` over all of `dimensions`. It repeats along those that it lacks.
View spreadOver(View view, llvm::ArrayRef<LaneDimension> dimensions);

/// A new buffer with an array of `shape` for each lane. The lanes lie side by
/// side in memory, but come first in the view.
View allocateLanes(mlir::OpBuilder &builder, mlir::Location loc,
                   llvm::ArrayRef<LaneDimension> dimensions, mlir::Type element,
                   llvm::ArrayRef<int64_t> shape = {});

/// A slot that holds `value`, for an op to reduce into.
View allocateTotal(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::Value value);

/// Whether all lanes of `view` are one element.
bool isOneElement(const View &view);
/// The element of the first lane, as a view of rank 0.
mlir::Value buildFirstElement(mlir::OpBuilder &builder, mlir::Location loc,
                              const View &view);

struct LaneOp {
  mlir::linalg::LinalgOp op;
  llvm::SmallVector<LaneDimension> dimensions;
  /// The inputs and then the outputs, each over all dimensions.
  llvm::SmallVector<View> operands;
  unsigned inputCount;

  /// None unless each operand is a view, indexed by some of the dimensions.
  static std::optional<LaneOp> of(mlir::Operation *op);

  mlir::Block &payload() const { return op->getRegion(0).front(); }
  llvm::ArrayRef<View> outputs() const {
    return llvm::ArrayRef(operands).drop_front(inputCount);
  }
  /// Whether an output stays in place along `dim`.
  bool reducesAlong(unsigned dim) const;
  /// Whether an output stays in place along some dimensions, but not all.
  bool isPartialReduction() const;

  /// Replaces the op by a loop over `dim` around the op that this gives.
  mlir::linalg::LinalgOp peel(unsigned dim) const;
  /// Gives `other` the op's room, and the locations of `loops`.
  void handOver(mlir::Operation *other,
                llvm::ArrayRef<LaneDimension> loops) const;
};

/// The ops in `root` that are still to be vectorised.
std::vector<LaneOp> laneOpsIn(mlir::Operation *root);

/// Builds a `linalg.generic` from its payload outwards.
class GenericBuilder {
public:
  GenericBuilder(mlir::MLIRContext *context,
                 llvm::ArrayRef<LaneDimension> dimensions);

  mlir::OpBuilder &payload() { return inside; }
  mlir::Value index(unsigned dim);
  /// The lane's element of an input.
  mlir::Value read(const View &view, mlir::Location loc);
  /// What the lane's element of an output held before.
  mlir::Value update(const View &view, mlir::Location loc);
  void write(const View &view, mlir::Value value, mlir::Location loc);

  mlir::linalg::GenericOp finish(mlir::OpBuilder &builder, mlir::Location loc);

private:
  llvm::SmallVector<LaneDimension> dimensions;
  std::unique_ptr<mlir::Block> block = std::make_unique<mlir::Block>();
  mlir::OpBuilder inside;
  llvm::SmallVector<View> inputs, outputs;
  llvm::SmallVector<mlir::Value> results;
};

/// The operands of `op`, and the outer values that its regions use.
llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_LANES_H
