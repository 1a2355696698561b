// What the values in a loop over a list of points depend on.
#ifndef STENCIL_LOWERING_RAISE_POINTBODY_H
#define STENCIL_LOWERING_RAISE_POINTBODY_H

#include "lowering/raise/Arrays.h"

namespace stencil {

/// The indices of an access along x and y; null where there is no such axis.
std::array<mlir::Value, kGridRank> cellOf(Access access);

class PointBody {
public:
  /// `steady` are the arguments that nothing in the kernel writes.
  PointBody(mlir::scf::ForOp loop, const llvm::DenseSet<mlir::Value> &steady)
      : loop(loop), steady(steady) {}

  /// Whether the host can compute `value` for each point, before the launch.
  bool isKnownToHost(mlir::Value value);
  /// Whether the host can do so for each turn of the loops in `window`, and get
  /// just what the device will. Adds the loops that matter.
  bool isPlace(mlir::Value value, llvm::SetVector<mlir::Operation *> &window);

  /// Whether a point can run on several PEs, none of which sees the others'
  /// cells. What it stores to a cell must come from that cell alone. What it
  /// stores to `partial` arrays must be linear in the cells, so that the PEs'
  /// results add up. Otherwise gives the op that is in the way.
  mlir::Operation *whyIndivisible(const llvm::DenseSet<mlir::Value> &partial);

  /// Tries to make the points divisible with no partial array, by choosing
  /// `sums` whose parts are to meet on the wafer.
  bool chooseSums();
  /// Whether `access` needs the PE that holds its cell.
  bool isAtCell(Access access);
  /// Whether `access` is to an array that each point declares for itself.
  bool isLocal(Access access) const;

  mlir::scf::ForOp loop;
  llvm::SetVector<mlir::Value> sums;

private:
  bool isFormula(mlir::Value value) const;
  bool isData(Access load, const llvm::DenseSet<mlir::Value> &partial);
  llvm::SmallVector<Access>
  dataBehind(mlir::Value value, const llvm::DenseSet<mlir::Value> &partial);
  bool isLinear(mlir::Value value, const llvm::DenseSet<mlir::Value> &partial);
  bool canMeet(mlir::Value value);

  const llvm::DenseSet<mlir::Value> &steady;
  llvm::DenseMap<mlir::Value, bool> known;
  bool meets = false;
};

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_POINTBODY_H
