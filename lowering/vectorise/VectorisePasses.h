#ifndef STENCIL_LOWERING_VECTORISE_VECTORISEPASSES_H
#define STENCIL_LOWERING_VECTORISE_VECTORISEPASSES_H

#include "dialects/Target.h"
#include "dialects/csl/Csl.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace stencil {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/vectorise/VectorisePasses.h.inc"

} // namespace stencil

#endif // STENCIL_LOWERING_VECTORISE_VECTORISEPASSES_H
