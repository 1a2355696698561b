// Writes DSD operations over a box of lanes, those on 16-bit words included.
#ifndef STENCIL_LOWERING_VECTORISE_LANECODE_H
#define STENCIL_LOWERING_VECTORISE_LANECODE_H

#include "dialects/csl/Halves.h"
#include "lowering/vectorise/Lanes.h"

namespace stencil {

/// A scalar, or an element of `view` for each lane, or one half of that.
struct LaneOperand {
  View view;
  csl::Half half = csl::Half::None;
  mlir::Value scalar;

  LaneOperand(const View &view, csl::Half half = csl::Half::None)
      : view(view), half(half) {}
  LaneOperand(mlir::Value scalar) : scalar(scalar) {}

  /// Whether it has 32 bits, and so two halves.
  bool isWide() const;
};

class LaneCode {
public:
  using Operand = const LaneOperand &;

  LaneCode(mlir::OpBuilder &builder, llvm::ArrayRef<LaneDimension> dimensions,
           mlir::Location loc)
      : builder(builder), dimensions(dimensions), loc(loc) {}

  /// New temporaries, of f32 and of i16.
  LaneOperand floats();
  LaneOperand words();
  mlir::Value number(double value);
  mlir::Value word(int bits);
  /// An operand of 16 bits is both of its own halves, as a mask is.
  LaneOperand low(Operand operand) { return halfOf(operand, csl::Half::Low); }
  LaneOperand high(Operand operand) { return halfOf(operand, csl::Half::High); }

  void run(csl::Builtin kind, Operand into,
           llvm::ArrayRef<LaneOperand> sources);
  /// `into = kind(into, other)`. In place, a 16-bit operation starts sooner.
  void update(csl::Builtin kind, Operand into, Operand other) {
    run(kind, into, {into, other});
  }
  /// Runs `kind` into a new temporary.
  LaneOperand make(csl::Builtin kind, llvm::ArrayRef<LaneOperand> sources);
  /// `and16`, `or16` or `xor16` on all the bits of `into`.
  void bitwise(csl::Builtin kind, Operand into, Operand left, Operand right);
  LaneOperand square(Operand x);
  /// The sum or the maximum of `start` and all the lanes of `terms`.
  mlir::Value fold(csl::Builtin kind, mlir::Value start, Operand terms);

  mlir::OpBuilder &builder;
  const llvm::ArrayRef<LaneDimension> dimensions;
  const mlir::Location loc;

private:
  LaneOperand halfOf(Operand operand, csl::Half half);
};

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_LANECODE_H
