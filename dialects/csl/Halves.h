// Operations of 16 bits on the halves of 32-bit elements. A DSD has no element
// type: its strides count what the operation works on.
#ifndef STENCIL_DIALECTS_CSL_HALVES_H
#define STENCIL_DIALECTS_CSL_HALVES_H

#include "dialects/csl/Csl.h"

namespace csl {

/// `Both` needs elements that lie side by side.
enum class Half : int8_t { None, Low, High, Both };

/// On a `csl.builtin`, until memory is allocated: a Half for each operand.
constexpr llvm::StringLiteral kHalvesAttr = "csl.halves";
/// On a `csl.dsd` whose extents and strides count halves: 0 if it starts at the
/// low half of the element at its offset, 1 at the high half.
constexpr llvm::StringLiteral kFirstHalfAttr = "csl.first_half";

inline Half halfOf(mlir::OpOperand &use) {
  auto halves =
      use.getOwner()->getAttrOfType<mlir::DenseI8ArrayAttr>(kHalvesAttr);
  return halves && use.getOperandNumber() < halves.size()
             ? Half(halves[use.getOperandNumber()])
             : Half::None;
}

inline void setHalves(BuiltinOp op, llvm::ArrayRef<Half> halves) {
  if (llvm::count(halves, Half::None) != std::ssize(halves))
    op->setAttr(kHalvesAttr,
                mlir::DenseI8ArrayAttr::get(
                    op.getContext(), llvm::map_to_vector(halves, [](Half half) {
                      return int8_t(half);
                    })));
}

inline std::optional<int64_t> firstHalfOf(DsdOp dsd) {
  auto half = dsd->getAttrOfType<mlir::IntegerAttr>(kFirstHalfAttr);
  return half ? std::optional(half.getInt()) : std::nullopt;
}

} // namespace csl

#endif // STENCIL_DIALECTS_CSL_HALVES_H
