#include "frontend/import/Language.h"

using namespace clang;

namespace stencil::frontend {

bool isPlainLanguage(const LangOptions &language) {
  return !language.OpenCL && !language.HLSL && !language.CUDAIsDevice &&
         !language.SYCLIsDevice && !language.OpenMPIsTargetDevice;
}

bool neverOverflows(QualType type, const LangOptions &language) {
  return type->isSignedIntegerOrEnumerationType() &&
         !language.isSignedOverflowDefined();
}

static bool mayRound(const Expr *operation) {
  return operation->getType()->isFloatingType() &&
         (isa<BinaryOperator, CallExpr>(operation) || operation->isPRValue());
}

bool roundsToNearest(const Expr *operation, const LangOptions &language) {
  llvm::RoundingMode mode =
      operation->getFPFeaturesInEffect(language).getConstRoundingMode();
  return !mayRound(operation) || mode == llvm::RoundingMode::Dynamic ||
         mode == llvm::RoundingMode::NearestTiesToEven;
}

StringRef unreportedFaultOf(const Expr *operation,
                            const LangOptions &language) {
  if (!isa<BinaryOperator, UnaryOperator, CallExpr>(operation))
    return {};
  if (operation->getType()->isSignedIntegerType() &&
      language.getSignedOverflowBehavior() == LangOptions::SOB_Trapping)
    return "-ftrapv does not stop the device when an integer overflows";
  if (mayRound(operation) &&
      operation->getFPFeaturesInEffect(language).getExceptionMode() ==
          LangOptions::FPE_Strict)
    return "the device does not raise the host's floating-point exceptions";
  return {};
}

} // namespace stencil::frontend
