#include "lowering/raise/PointSpans.h"

#include "lowering/analysis/Slices.h"

#include <map>

using namespace mlir;
using namespace stencil;

/// The op that `form` is, but for a constant, if its second operand is one too.
template <typename... Ops> static Operation *soleOpOf(const LinearForm &form) {
  Operation *op = form.terms.size() == 1 && form.terms[0].coefficient == 1
                      ? form.terms[0].atom.getDefiningOp()
                      : nullptr;
  return isa_and_nonnull<Ops...>(op) && constantOf(op->getOperand(1)) ? op
                                                                      : nullptr;
}

/// `form` without the clamp round all of it, which brings no two cells further
/// apart.
static LinearForm unclamped(const LinearForm &form) {
  Operation *op = soleOpOf<arith::MinSIOp, arith::MaxSIOp>(form);
  return op ? unclamped(linearFormOf(op->getOperand(0))) + form.constant : form;
}

/// The division or remainder that `form` is, if the other is taken too. Alone,
/// it would be a coarser level or a periodic edge.
template <typename Op, typename Other>
static Operation *halfOfSplit(const LinearForm &form) {
  Operation *op = soleOpOf<Op>(form);
  return op && llvm::any_of(op->getOperand(0).getUsers(),
                            [&](Operation *user) {
                              return isa<Other>(user) &&
                                     user->getOperand(0) == op->getOperand(0) &&
                                     constantOf(user->getOperand(1)) ==
                                         constantOf(op->getOperand(1));
                            })
             ? op
             : nullptr;
}

namespace {
/// An index, as `position % row / stride + shift`. That is how a flat offset is
/// taken apart.
struct Digit {
  LinearForm position;
  int64_t row = 0, stride = 1, shift = 0;

  explicit Digit(Value index) : position(unclamped(linearFormOf(index))) {
    auto strip = [&](Operation *op) {
      shift += position.constant;
      position = unclamped(linearFormOf(op->getOperand(0)));
      return *constantOf(op->getOperand(1));
    };
    if (Operation *op = halfOfSplit<arith::DivSIOp, arith::RemSIOp>(position))
      stride = std::max<int64_t>(strip(op), 1);
    // The remainders of the axes further out change nothing.
    while (Operation *op =
               halfOfSplit<arith::RemSIOp, arith::DivSIOp>(position)) {
      if (position.constant != 0 && (stride > 1 || row > 0))
        break;
      int64_t divisor = strip(op);
      row = row > 0 ? row : divisor;
    }
  }

  /// The lines that `offset` moves by, if it does not go round an edge.
  int64_t linesOf(int64_t offset) const {
    if (row > 0)
      offset = llvm::mod(offset + row / 2, row) - row / 2;
    return llvm::divideFloorSigned(offset + stride / 2, stride);
  }
};
} // namespace

std::optional<int64_t> stencil::spanAlong(unsigned dim,
                                          MutableArrayRef<PointBody> bodies,
                                          FormulaWriter &formulas) {
  // The formulas that all indices share, and their coefficients.
  std::map<int64_t, int64_t> common;
  std::optional<Digit> first;
  Interval offsets = Interval::empty();
  for (PointBody &body : bodies)
    for (Access access : accessesIn(body.loop)) {
      if (!body.isAtCell(access) || !cellOf(access)[dim])
        continue;
      formulas.setCounters(body.loop.getInductionVar());
      Digit digit(cellOf(access)[dim]);
      bool isFirst = !first;
      if (isFirst)
        first = digit;
      LinearForm rest =
          digit.linesOf(digit.position.constant - first->position.constant) +
          digit.shift + gridOf(access.type()).getOrigin()[dim];
      std::map<int64_t, int64_t> own;
      for (auto [atom, coefficient] : digit.position.terms)
        if (body.isKnownToHost(atom))
          own[formulas.formulaOf(atom)] += coefficient;
        else
          rest += LinearForm::atom(atom) * digit.linesOf(coefficient);
      if (isFirst)
        common = own;
      if (common != own || digit.row != first->row ||
          digit.stride != first->stride)
        return std::nullopt;
      offsets = offsets.hull(intervalOf(rest));
    }
  constexpr int64_t kWidest = 32;
  if (offsets.size() > kWidest)
    return std::nullopt;
  return std::max<int64_t>(offsets.size() - 1, 0);
}
