#include "tools/driver/checks/BuildChecks.h"

#include "backend/host/LaunchText.h"
#include "tools/driver/checks/OpenMpChecks.h"

#include "clang/AST/Expr.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using llvm::formatv;

namespace stencil {
namespace {

/// Finds the flags that one kernel depends on.
struct FlagFinder {
  void checkLayouts();
  void checkCharSign();
  void checkAssertions();
  void checkOverflow();
  void checkLiterals();
  void checkRounding();

  const Expr *
  findExpression(llvm::function_ref<bool(const Expr *)> test) const {
    for (const Stmt *statement : reach.statements)
      if (const auto *expression = dyn_cast<Expr>(statement);
          expression && !expression->getType().isNull() &&
          !expression->isInstantiationDependent() && test(expression))
        return expression;
    return nullptr;
  }

  ASTContext &ast;
  Preprocessor &preprocessor;
  SourceLocation region;
  const Reach &reach;
  ArrayRef<MacroChecks::Expansion> expanded;
  Captures &captures;
  std::vector<Assumption> &assumptions;
};

} // namespace

/// Whether -fpack-struct would move a member of the record, or its end.
static bool hasPadding(const RecordDecl *record, const ASTContext &ast) {
  uint64_t used = 0;
  for (const FieldDecl *field : record->fields())
    used += ast.getTypeSize(field->getType());
  return used != ast.getTypeSize(ast.getCanonicalTagType(record));
}

void FlagFinder::checkLayouts() {
  const LangOptions &language = ast.getLangOpts();
  auto assumeSize = [&](StringRef probe, int64_t bytes, StringRef what) {
    assumptions.push_back(
        {.place = region,
         .brokenIfCode = formatv("sizeof({0}) != {1}", probe, bytes),
         .problem =
             formatv("this region depends on {0}, which was another when "
                     "this file was translated",
                     what)});
  };
  auto bytesOf = [&](QualType type) {
    return ast.getTypeSizeInChars(type).getQuantity();
  };
  assumeSize("0L", bytesOf(ast.LongTy), "the size of long");
  for (QualType type : reach.layouts) {
    const EnumDecl *enumeration = type->getAsEnumDecl();
    const RecordDecl *record = type->getAsRecordDecl();
    const auto *alias = type->getAs<TypedefType>();
    if (enumeration && !enumeration->isFixed())
      assumeSize("enum __stencil_small", language.ShortEnums ? 1 : 4,
                 "the size of an enum (-fshort-enums)");
    if (record && record->isCompleteDefinition() &&
        (language.PackStruct || hasPadding(record, ast)))
      assumeSize(
          "struct __stencil_padded",
          8 + (language.PackStruct ? std::min<int>(language.PackStruct, 8) : 8),
          "the padding of a struct (-fpack-struct)");
    if (type->isWideCharType() ||
        (alias && alias->getDecl()->getName() == "wchar_t"))
      assumeSize("L' '", bytesOf(type), "the size of wchar_t (-fshort-wchar)");
    if (type->isSpecificBuiltinType(BuiltinType::LongDouble))
      assumeSize("0.0L", bytesOf(type), "the size of long double");
  }
}

static bool isPlainChar(QualType type) {
  return type->isSpecificBuiltinType(BuiltinType::Char_S) ||
         type->isSpecificBuiltinType(BuiltinType::Char_U);
}

/// Whether a value is from 0 to 127, where the sign of char plays no part.
static bool isSmall(const Expr *value, const ASTContext &ast) {
  value = value->IgnoreParenImpCasts();
  if (const auto *choice = dyn_cast<ConditionalOperator>(value))
    return isSmall(choice->getTrueExpr(), ast) &&
           isSmall(choice->getFalseExpr(), ast);
  Expr::EvalResult constant;
  if (value->EvaluateAsInt(constant, ast))
    return constant.Val.getInt() >= 0 && constant.Val.getInt() <= 127;
  // Any other char is looked at where it is made or passed.
  return isPlainChar(value->getType()) || value->isKnownToHaveBooleanValue();
}

void FlagFinder::checkCharSign() {
  auto changesChar = [](const Expr *expression) {
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    return targetOf(expression) && isPlainChar(expression->getType()) &&
           !(binary && binary->getOpcode() == BO_Assign);
  };
  bool widens = findExpression([&](const Expr *expression) {
    const auto *cast = dyn_cast<CastExpr>(expression);
    return cast && isPlainChar(cast->getSubExpr()->getType()) &&
           (cast->getCastKind() == CK_IntegralCast ||
            cast->getCastKind() == CK_IntegralToFloating) &&
           ast.getTypeSize(cast->getType()) > 8;
  });
  const Expr *large = findExpression([&](const Expr *expression) {
    if (const auto *letter = dyn_cast<CharacterLiteral>(expression))
      return letter->getKind() == CharacterLiteralKind::Ascii &&
             letter->getValue() > 127;
    if (const auto *text = dyn_cast<StringLiteral>(expression))
      return widens && text->isOrdinary() && text->containsNonAscii();
    if (const auto *update = dyn_cast<CompoundAssignOperator>(expression))
      if (changesChar(update) &&
          (llvm::is_contained({BO_DivAssign, BO_RemAssign, BO_ShrAssign},
                              update->getOpcode()) ||
           update->getComputationResultType()->isFloatingType()))
        return true;
    const auto *cast = dyn_cast<CastExpr>(expression);
    if (!cast || !isPlainChar(cast->getType()))
      return widens && changesChar(expression);
    return cast->getCastKind() == CK_FloatingToIntegral ||
           (widens && cast->getCastKind() == CK_IntegralCast &&
            !isSmall(cast->getSubExpr(), ast));
  });
  bool namesLimit = llvm::any_of(expanded, [](const auto &expansion) {
    return expansion.name->isStr("CHAR_MIN") ||
           expansion.name->isStr("CHAR_MAX");
  });

  bool isSigned = ast.getLangOpts().CharIsSigned;
  std::string differs = formatv("(('\\377' < 0) != {0})", int(isSigned));
  if (large || namesLimit)
    assumptions.push_back(
        {.place = large ? large->getExprLoc() : region,
         .brokenIfCode = differs,
         .problem =
             formatv("a kernel depends on the sign of char, which was {0} "
                     "when this file was translated",
                     isSigned ? "signed" : "unsigned")});
  else if (widens)
    captures.setup.push_back(
        formatv("if {0} __stencil_require_small_chars(__stencil_call, {1});",
                differs, int(isSigned)));
}

/// Whether a statement changes anything but the locals of functions it calls.
static bool hasEffect(const Stmt *statement, bool isInCallee,
                      llvm::DenseSet<const Stmt *> &bodies) {
  if (const Expr *target = targetOf(statement)) {
    const auto *name = dyn_cast<DeclRefExpr>(target);
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return !isInCallee || !variable || !variable->hasLocalStorage() ||
           variable->getType()->isReferenceType() ||
           name->refersToEnclosingVariableOrCapture();
  }
  const auto *call = dyn_cast<CallExpr>(statement);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  bool found = false;
  if (callee && callee->hasBody() && bodies.insert(callee->getBody()).second)
    forEachPart(callee->getBody(), [&](const Stmt *part) {
      found = found || hasEffect(part, /*isInCallee=*/true, bodies);
    });
  return found;
}

/// The kernel keeps the side effects of an `assert`, so it would be wrong for a
/// compile with NDEBUG.
void FlagFinder::checkAssertions() {
  llvm::DenseSet<SourceLocation> assertions;
  for (const MacroChecks::Expansion &expansion : expanded)
    if (expansion.name->isStr("assert"))
      assertions.insert(expansion.range.getBegin());
  if (assertions.empty() || preprocessor.isMacroDefined("NDEBUG"))
    return;
  llvm::DenseSet<const Stmt *> bodies;
  if (const Expr *effect = findExpression([&](const Expr *expression) {
        return assertions.contains(ast.getSourceManager().getExpansionLoc(
                   expression->getExprLoc())) &&
               hasEffect(expression, /*isInCallee=*/false, bodies);
      }))
    assumptions.push_back({.place = effect->getExprLoc(),
                           .brokenIfMacros = "defined(NDEBUG)",
                           .problem = "this assert changes something, and this "
                                      "file was translated without NDEBUG"});
}

/// The device's integers wrap. So -fwrapv matters only where the translator may
/// reason that they do not: in `x + 1 > x`, `x * 2 / 2` or `i * 1000000 < 0`.
static bool invitesReasoning(const Expr *expression, const ASTContext &ast) {
  const auto *outer = dyn_cast<BinaryOperator>(expression);
  if (!outer || !(outer->isComparisonOp() || outer->getOpcode() == BO_Div ||
                  outer->getOpcode() == BO_Rem))
    return false;
  for (auto [side, other] : {std::pair(outer->getLHS(), outer->getRHS()),
                             std::pair(outer->getRHS(), outer->getLHS())}) {
    const auto *inner = dyn_cast<BinaryOperator>(side->IgnoreParenImpCasts());
    if (!inner || !inner->getType()->isSignedIntegerType() ||
        !(inner->isAdditiveOp() || inner->getOpcode() == BO_Mul) ||
        inner->isEvaluatable(ast))
      continue;
    bool isProduct = inner->getOpcode() == BO_Mul;
    if (!isProduct && !outer->isComparisonOp())
      continue;
    for (const Expr *operand : {inner->getLHS(), inner->getRHS()}) {
      llvm::FoldingSetNodeID own, others;
      operand->IgnoreParenImpCasts()->Profile(own, ast, /*Canonical=*/true);
      other->IgnoreParenImpCasts()->Profile(others, ast, /*Canonical=*/true);
      Expr::EvalResult constant;
      bool isConstant = operand->EvaluateAsInt(constant, ast);
      if (own == others && isConstant != outer->isComparisonOp())
        return true;
      if (isConstant &&
          constant.Val.getInt().getSignificantBits() > (isProduct ? 20 : 30))
        return true;
    }
  }
  return false;
}

void FlagFinder::checkOverflow() {
  if (ast.getLangOpts().isSignedOverflowDefined())
    return;
  if (const Expr *test = findExpression([&](const Expr *expression) {
        return invitesReasoning(expression, ast);
      }))
    assumptions.push_back({.place = test->getExprLoc(),
                           .brokenIfCode = "__STENCIL_SEES_WRAPV",
                           .problem =
                               "this may rely on overflow, and this file "
                               "was translated without -fwrapv"});
}

/// GCC's -fsingle-precision-constant makes every literal a float. That matters
/// where doubles are compared or converted to integers.
void FlagFinder::checkLiterals() {
  auto isOwnDouble = [](const Expr *value) {
    auto isDouble = [](const Expr *expression) {
      return expression->getType()->isSpecificBuiltinType(BuiltinType::Double);
    };
    return isDouble(value) && isDouble(value->IgnoreParenImpCasts()) &&
           !isa<FloatingLiteral>(value->IgnoreParenImpCasts());
  };
  bool decides = findExpression([&](const Expr *expression) {
    if (const auto *cast = dyn_cast<CastExpr>(expression))
      return cast->getCastKind() == CK_FloatingToIntegral &&
             isOwnDouble(cast->getSubExpr());
    const auto *test = dyn_cast<BinaryOperator>(expression);
    return test && test->isComparisonOp() &&
           (isOwnDouble(test->getLHS()) || isOwnDouble(test->getRHS()));
  });
  const Expr *inexact = findExpression([](const Expr *expression) {
    const auto *literal = dyn_cast<FloatingLiteral>(expression);
    double value = literal ? literal->getValueAsApproximateDouble() : 0;
    return double(float(value)) != value;
  });
  if (decides && inexact)
    assumptions.push_back(
        {.place = inexact->getExprLoc(),
         .brokenIfCode = "sizeof(1.0) != sizeof(__stencil_real)",
         .problem = "a kernel takes this number to be a double",
         .remedy = "compile without -fsingle-precision-constant, or end the "
                   "number with f"});
}

/// Elsewhere, another rounding mode changes only the last digits.
void FlagFinder::checkRounding() {
  static const llvm::Regex followsMode(
      "^(__builtin_)?(l*rint|nearbyint)[fl]?$");
  if (findExpression([&](const Expr *expression) {
        const auto *call = dyn_cast<CallExpr>(expression);
        const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
        if (callee && callee->getIdentifier() &&
            followsMode.match(callee->getName()))
          return true;
        return expression->getType()->isRealFloatingType() &&
               expression->getFPFeaturesInEffect(ast.getLangOpts())
                       .getRoundingMode() == llvm::RoundingMode::Dynamic;
      }))
    captures.setup.push_back(launchRequirement(
        "__stencil_rounds_to_nearest()",
        "the region depends on the rounding mode, and the device only rounds "
        "to nearest; call fesetround(FE_TONEAREST) before it"));
}

void BuildChecks::addKernel(ASTContext &ast, const SourceRegion &region,
                            const Instance &instance, Captures &captures) {
  Reach reach = Reach::of(ast, region, instance, captures);
  std::vector<MacroChecks::Expansion> expanded = macros.complete(reach);
  macros.assumeSameText(reach, expanded, region.location, assumptions);
  assumeSameOpenMp(ast, reach, macros.directives(), expanded, captures,
                   assumptions);
  FlagFinder flags{ast,      preprocessor, region.location, reach,
                   expanded, captures,     assumptions};
  flags.checkLayouts();
  flags.checkCharSign();
  flags.checkAssertions();
  flags.checkOverflow();
  flags.checkLiterals();
  flags.checkRounding();
}

std::string BuildChecks::print() const {
  // Before C11, the C library's stand-in for the keyword drops the message.
  std::string text =
      "__STENCIL_QUIET\n#undef _Static_assert\n" + macros.printSpellings();
  llvm::StringSet<> printed;
  for (const Assumption &assumption : assumptions) {
    if (!printed.insert(assumption.brokenIfMacros + assumption.brokenIfCode)
             .second)
      continue;
    PresumedLoc place =
        preprocessor.getSourceManager().getPresumedLoc(assumption.place);
    text +=
        formatv("#if {0}\n#line {1} {2}\n__STENCIL_ASSERT(!({3}), {4});\n"
                "#endif\n",
                assumption.brokenIfMacros, place.getLine(),
                stringLiteral(place.getFilename()), assumption.brokenIfCode,
                stringLiteral(assumption.problem + ": " + assumption.remedy));
  }
  return text + "__STENCIL_LOUD\n";
}

} // namespace stencil
