// Whether integers are odd or even, as red-black sweeps ask.
#ifndef STENCIL_LOWERING_ANALYSIS_PARITY_H
#define STENCIL_LOWERING_ANALYSIS_PARITY_H

#include "lowering/analysis/Dependence.h"

#include "llvm/ADT/SetVector.h"

namespace stencil {

/// On a guard that tests colours, and that loops over the points of each colour
/// will replace.
constexpr llvm::StringLiteral kColourAttr = "stencil.colour";

/// The lowest bit of a value, as a sum of the lowest bits of others.
struct Parity {
  llvm::SmallVector<mlir::Value, 4> atoms;
  bool isOdd = false;

  static Parity of(mlir::Value value);
  bool has(mlir::Value atom) const { return llvm::is_contained(atoms, atom); }
  Parity operator+(const Parity &other) const;
  /// A number of this parity.
  LinearForm sum() const;
};

/// An `i1`, and the value that it has.
struct Fact {
  mlir::Value condition;
  bool holds;

  /// What is even wherever this is so.
  Parity evenNumber() const;
};

/// A branch with one arm that does nothing.
struct Guard {
  mlir::scf::IfOp branch;
  mlir::Block *work;
  /// What the branch gives if the work is skipped.
  mlir::ValueRange otherwise;

  static std::optional<Guard> of(mlir::Operation *op);
  /// The work runs just where all of these are so.
  llvm::SmallVector<Fact> facts() const;
};

/// A condition that sees the counters of a nest only by their parities, and no
/// data that changes in it.
struct ColourTest {
  llvm::SetVector<mlir::Value> counters;
  /// The remainders by 2 through which it sees them.
  llvm::SetVector<mlir::Operation *> remainders;

  static std::optional<ColourTest> of(mlir::Value condition,
                                      mlir::Operation *nest);
};

/// Whether the two accesses touch elements of different colours at all points
/// of `sweep`, by the guards and loops that stand around them and `inner`.
bool differInColour(Access first, Access second, mlir::Operation *inner,
                    mlir::Operation *sweep);

} // namespace stencil

#endif // STENCIL_LOWERING_ANALYSIS_PARITY_H
