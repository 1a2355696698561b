// How lowered code calls the CSL library in backend/library.
#ifndef STENCIL_LOWERING_LOWER_LIBRARYCALLS_H
#define STENCIL_LOWERING_LOWER_LIBRARYCALLS_H

#include "dialects/csl/Routine.h"
#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

/// The channel on which a neighbour's data makes its last hop.
inline csl::Heading headingFrom(csl_stencil::Neighbour neighbour) {
  unsigned dim = csl_stencil::lastHopOf(neighbour);
  return csl::Heading(2 * dim + (neighbour[dim] > 0));
}

/// The adjacent PEs, in the order in which the multicast's routines take them.
constexpr csl_stencil::Neighbour kCross[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

/// Whether `op` can get the data of kCross with one multicast.
bool canMulticast(mlir::Operation *op,
                  llvm::ArrayRef<csl_stencil::Neighbour> wanted);

/// A value, or a number to be made a constant of the parameter's type.
struct NamedArgument {
  NamedArgument(llvm::StringRef parameter, mlir::Value value)
      : parameter(parameter), value(value) {}
  template <typename Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  NamedArgument(llvm::StringRef parameter, Number number)
      : parameter(parameter), number(int64_t(number)) {}

  llvm::StringRef parameter;
  mlir::Value value;
  int64_t number = 0;
};

class LibraryBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit LibraryBuilder(mlir::Operation *before)
      : ImplicitLocOpBuilder(before->getLoc(), before) {}

  mlir::Value index(int64_t value) {
    return mlir::arith::ConstantIndexOp::create(*this, value);
  }
  mlir::Value boolean(bool value) {
    return mlir::arith::ConstantOp::create(*this, getBoolAttr(value));
  }
  mlir::Value f32(float value) {
    return mlir::arith::ConstantOp::create(*this, getF32FloatAttr(value));
  }
  /// Callbacks and continuations are left out, and passed once outlined.
  csl::CallOp call(const csl::Routine &routine,
                   llvm::ArrayRef<NamedArgument> arguments);
};

/// Replaces `op`'s results by those of a call of the library.
void lowerAllReduce(csl_stencil::AllReduceOp op);

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_LIBRARYCALLS_H
