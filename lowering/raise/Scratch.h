// Gives each point its own copy of the arrays that grid loops use as scratch.
#ifndef STENCIL_LOWERING_RAISE_SCRATCH_H
#define STENCIL_LOWERING_RAISE_SCRATCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stencil {

/// Deals with the arrays that a grid loop stores to without moving along them.
/// One that each iteration fills before it reads gets an axis for that loop,
/// and keeps what the last iteration left; one that is only reduced into gets
/// contributions. An `alloca` that stays in a grid loop is private to a point.
void privatiseScratch(mlir::func::FuncOp function);

} // namespace stencil

#endif // STENCIL_LOWERING_RAISE_SCRATCH_H
