// Small changes to the shape of an `scf.for`.
#ifndef STENCIL_LOWERING_NORMALISE_LOOPEDITS_H
#define STENCIL_LOWERING_NORMALISE_LOOPEDITS_H

#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace stencil {

/// Builds integer arithmetic at one place, folding as it goes.
class IndexBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, with its location.
  explicit IndexBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  mlir::Value number(int64_t value);
  mlir::Value truth(bool value);
  mlir::Value build(const LinearForm &form) {
    return form.build(*this, getLoc());
  }
  /// Converts between `index` and another integer type, by signed value.
  mlir::Value convert(mlir::Value value, mlir::Type type);
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value left,
                      mlir::Value right) {
    return createOrFold<mlir::arith::CmpIOp>(predicate, left, right);
  }
  mlir::Value both(mlir::Value left, mlir::Value right) {
    return createOrFold<mlir::arith::AndIOp>(left, right);
  }
  mlir::Value negate(mlir::Value condition) {
    return createOrFold<mlir::arith::XOrIOp>(condition, truth(true));
  }
  mlir::Value clamp(mlir::Value value, Interval range);
  /// How many steps start within `distance`, which may be negative.
  mlir::Value stepsWithin(mlir::Value distance, mlir::Value step);
  mlir::Value tripCount(mlir::scf::ForOp loop);
};

/// The loops in `root`, each after those inside it.
llvm::SmallVector<mlir::scf::ForOp> loopsIn(mlir::Operation *root);

/// Makes `loop` count from 0 to `trips` by 1; the body then sees its old
/// counter as `start` plus `step` times the new one, which is returned.
mlir::Value recount(mlir::scf::ForOp loop, mlir::Value trips, mlir::Value start,
                    mlir::Value step);
void makeUnitStep(mlir::scf::ForOp loop);

/// Runs the ops of the body that follow `condition` only where it holds.
void guardBody(mlir::scf::ForOp loop, mlir::Value condition);

/// Runs a copy of `block`, and returns the operands of its terminator.
llvm::SmallVector<mlir::Value> runCopy(mlir::OpBuilder &builder,
                                       mlir::Block *block,
                                       mlir::ValueRange arguments);

/// Replaces the body of `loop` by itself once, with `counter` as the counter.
void inlineBody(mlir::scf::ForOp loop, mlir::Value counter);

/// Splits a loop with constant bounds into one over rows and one along a row.
/// A row is `length` iterations, and one begins at iteration `phase`.
void splitIntoRows(mlir::scf::ForOp loop, int64_t length, int64_t phase);

/// How much `value` exceeds `base`, which `loop` carries, if that is the same
/// in every iteration. The sum may wrap.
std::optional<LinearForm> distanceFrom(mlir::Value base, mlir::Value value,
                                       mlir::Operation *loop);

} // namespace stencil

#endif // STENCIL_LOWERING_NORMALISE_LOOPEDITS_H
