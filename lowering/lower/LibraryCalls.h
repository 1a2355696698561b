// How lowered code calls the CSL library in backend/library.
#ifndef STENCIL_LOWERING_LOWER_LIBRARYCALLS_H
#define STENCIL_LOWERING_LOWER_LIBRARYCALLS_H

#include "dialects/csl/Csl.h"
#include "dialects/csl_stencil/CslStencil.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stencil {

/// The library's channels, by the way that data travels on them.
constexpr llvm::StringLiteral kHeadings[] = {"east", "west", "south", "north"};

/// The channel on which a neighbour's data makes its last hop.
inline unsigned headingFrom(csl_stencil::Neighbour neighbour) {
  unsigned dim = csl_stencil::lastHopOf(neighbour);
  return 2 * dim + (neighbour[dim] > 0);
}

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
  csl::CallOp call(const llvm::Twine &routine, mlir::ValueRange arguments) {
    return csl::CallOp::create(*this, routine.str(), arguments);
  }
};

} // namespace stencil

#endif // STENCIL_LOWERING_LOWER_LIBRARYCALLS_H
