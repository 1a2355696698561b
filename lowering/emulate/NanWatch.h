// A pair that overflows becomes a NaN, and a comparison would hide that. So
// each PE keeps a sum of what it compares. Those sums are looked at before each
// stop, and at the end.
#ifndef STENCIL_LOWERING_EMULATE_NANWATCH_H
#define STENCIL_LOWERING_EMULATE_NANWATCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace stencil {

/// What the launch says of a NaN.
constexpr llvm::StringLiteral kNanFault =
    "a double here is a NaN, or has left the range of --emulate-double, which "
    "is that of float; scale the data";

class NanWatch {
public:
  /// Notes that the f32 `word` must be no NaN where `user` stands.
  void watch(mlir::Value word, mlir::Operation *user);
  /// Writes the sums and the checks, while each user is still in place.
  void finish(mlir::func::FuncOp function);

private:
  void checkBefore(mlir::Operation *exit, mlir::Value sums,
                   mlir::ValueRange places);

  using Sighting = std::pair<mlir::Value, mlir::Operation *>;
  /// By the outermost parallel loop around them, or else by their user.
  llvm::MapVector<mlir::Operation *, llvm::SmallVector<Sighting>> nests;
};

} // namespace stencil

#endif // STENCIL_LOWERING_EMULATE_NANWATCH_H
