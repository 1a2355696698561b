// Keeping indices in bounds, by proof or by a check at run time.
#ifndef STENCIL_LOWERING_NORMALISE_BOUNDS_H
#define STENCIL_LOWERING_NORMALISE_BOUNDS_H

#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/normalise/LoopEdits.h"

namespace stencil {

/// The values of the device's integers and indices.
constexpr Interval kSigned{INT32_MIN, INT32_MAX};

/// Builds in the control code nearest to an op: before the grid loops around
/// it.
class CheckBuilder : public IndexBuilder {
public:
  CheckBuilder(mlir::Operation *op, const LoopRoles &roles);

  /// Computes a form whose atoms do not vary over the grid.
  mlir::Value compute(LinearForm form);
  /// Fails the launch if the op can be reached while `holds` is false. Guards
  /// that vary over the grid are taken to be passed.
  void require(mlir::Value holds, const llvm::Twine &message);
  /// Fails the launch if the op can be reached with `value` outside `allowed`.
  void requireWithin(mlir::Value value, Interval allowed,
                     const llvm::Twine &message);

private:
  mlir::Operation *op, *nest;
};

/// A form that lies in `allowed` at `access`, and equals `index` unless a check
/// has failed. `what` names the index for the user. Reports why if there is
/// none. A check that fails adds `advice` to its message.
mlir::FailureOr<LinearForm> confine(Access access, const LinearForm &index,
                                    Interval allowed, const llvm::Twine &what,
                                    const LoopRoles &roles,
                                    llvm::StringRef advice = "");

/// Whether a load has a say in how far `values` range.
bool readsData(mlir::ValueRange values);

/// Reports an index for which no bounds can be found.
mlir::LogicalResult refuseUnbounded(Access access, const LinearForm &index,
                                    const LoopRoles &roles);

/// Moves each division that an address needs to control code, if its operands
/// are known there. No pass would, since the divisor might be 0.
void hoistQuotients(mlir::func::FuncOp kernel, const LoopRoles &roles);

/// In a start such as `1 + (i + colour) % 2`, checks that a colour that the run
/// gives cannot make the remainder negative, and so reach over the boundary.
void boundColouredStarts(mlir::func::FuncOp kernel, const LoopRoles &roles);

/// Confines each declared subscript of `access`, and rewrites the control
/// values in its address so that the analyses see their bounds.
mlir::LogicalResult boundAddress(Access access, const LoopRoles &roles);

/// In the flat address of a point of a list, takes each of the point's indices
/// to stay within its axis, as `j` in `u[(i * ny + j) * nz + k]`, and checks
/// so. An address that may hold a flat offset is left to be divided.
void boundListedPlace(Access access, mlir::scf::ForOp list);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_BOUNDS_H
