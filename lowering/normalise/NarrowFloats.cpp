#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Slices.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Retype.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace stencil {
#define GEN_PASS_DEF_NARROWFLOATS
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

static bool isDouble(Type type) { return type.isF64(); }

/// Whether `op` rounds differently in f32, as opposed to moving a value.
static bool computesInDouble(Operation *op) {
  if (isa<arith::ConstantOp, arith::ExtFOp, arith::TruncFOp, arith::SelectOp,
          arith::NegFOp, memref::LoadOp, memref::StoreOp>(op) ||
      isa<scf::SCFDialect>(op->getDialect()))
    return false;
  return llvm::any_of(op->getOperandTypes(), isDouble) ||
         llvm::any_of(op->getResultTypes(), isDouble);
}

/// Rounds to f32. Clears `fits` if that gives infinity or zero out of nothing.
static APFloat narrow(const APFloat &wide, bool &fits) {
  APFloat value = wide;
  bool losesInfo = false;
  value.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven,
                &losesInfo);
  fits &= value.isInfinity() == wide.isInfinity() &&
          value.isZero() == wide.isZero();
  return value;
}

/// Constants are shared, and lose their location to that.
static Location placeOfConstant(Operation *op) {
  return (op->use_empty() ? op : *op->user_begin())->getLoc();
}

static LogicalResult narrowConstant(Operation *op) {
  Type single = Float32Type::get(op->getContext());
  bool fits = true;
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && constant.getType().isF64()) {
    constant.setValueAttr(FloatAttr::get(
        single, narrow(cast<FloatAttr>(constant.getValue()).getValue(), fits)));
  } else if (auto table = dyn_cast<memref::GlobalOp>(op);
             table && table.getType().getElementType().isF64()) {
    table.setType(cast<MemRefType>(table.getType().clone(single)));
    table.setInitialValueAttr(
        cast<DenseFPElementsAttr>(table.getInitialValueAttr())
            .mapValues(single, [&](const APFloat &value) {
              return narrow(value, fits).bitcastToAPInt();
            }));
  }
  if (fits)
    return success();
  InFlightDiagnostic error = emitError(
      placeOfConstant(op), "a double constant is beyond the range of float");
  error.attachNote() << "the device computes in 32 bits; use a magnitude "
                        "between FLT_MIN and FLT_MAX";
  return error;
}

namespace {
struct NarrowFloatsPass : stencil::impl::NarrowFloatsBase<NarrowFloatsPass> {
  using NarrowFloatsBase::NarrowFloatsBase;

  LogicalResult checkConsent(ModuleOp module) {
    if (Access access = firstAccessToArgument(module, isDouble)) {
      InFlightDiagnostic error = emitError(access->getLoc())
                                 << nameOf(access.buffer())
                                 << " is an array of double, and the device "
                                    "has no 64-bit floats";
      error.attachNote() << "declare it as float, or pass --demote-double to "
                            "compute in float and convert at the boundary";
      return error;
    }
    Operation *first = nullptr;
    module.walk([&](Operation *op) {
      if (!first && computesInDouble(op))
        first = op;
    });
    if (!first)
      return success();
    if (!strictFloats) {
      emitRemark(first->getLoc(), "double arithmetic is computed in float");
      return success();
    }
    InFlightDiagnostic error =
        emitError(first->getLoc(), "double arithmetic cannot keep its rounding "
                                   "on the device, as --fp=strict asks");
    error.attachNote() << "use float variables and literals, such as 0.5f, or "
                          "pass --demote-double";
    return error;
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if ((!demoteDouble && failed(checkConsent(module))) ||
        module
            .walk([](Operation *op) { return WalkResult(narrowConstant(op)); })
            .wasInterrupted())
      return signalPassFailure();
    replaceElementType(module, Float64Type::get(&getContext()),
                       Float32Type::get(&getContext()));
  }
};
} // namespace
