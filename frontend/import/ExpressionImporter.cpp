#include "frontend/import/ExpressionImporter.h"

#include "frontend/import/CallImporter.h"
#include "frontend/import/ComplexImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/InitialiserImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/Language.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/Pointers.h"
#include "frontend/import/StatementImporter.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

llvm::SaveAndRestore<unsigned> ExpressionImporter::descend() {
  if (expressionDepth >= kMaxExpressionDepth)
    context.refuse("expressions nest more than " + Twine(kMaxExpressionDepth) +
                       " deep here, which is the limit",
                   "split the expression into several statements");
  if (++expressionCount > kMaxExpressions)
    context.refuse("the region has more than " + Twine(kMaxExpressions) +
                       " expressions after inlining, which is the limit",
                   "split it into several regions");
  return {expressionDepth, expressionDepth + 1};
}

Operand ExpressionImporter::evaluate(const Expr *expression) {
  At at(ir, expression);
  auto deeper = descend();
  if (!roundsToNearest(expression, ast.getLangOpts()))
    context.refuse("the device rounds only to the nearest number",
                   "remove '#pragma STDC FENV_ROUND'");
  if (StringRef fault = unreportedFaultOf(expression, ast.getLangOpts());
      !fault.empty())
    context.noteOmission(fault);
  // Binary operators make the deepest trees, so they bypass `evaluateNode`,
  // whose stack frame is large.
  if (std::optional<BinaryForm> binary = asBinary(expression))
    return evaluateBinary(expression, *binary);
  return evaluateNode(expression);
}

/// The expression that a node merely wraps.
static const Expr *wrapped(const Expr *expression) {
  if (const Expr *inner = expression->IgnoreParens(); inner != expression)
    return inner;
  return llvm::TypeSwitch<const Expr *, const Expr *>(expression)
      .Case<ExprWithCleanups, CXXBindTemporaryExpr>(
          [](auto *wrapper) { return wrapper->getSubExpr(); })
      .Case<CXXDefaultArgExpr, CXXDefaultInitExpr>(
          [](auto *use) { return use->getExpr(); })
      .Case([](const SubstNonTypeTemplateParmExpr *parameter) {
        return parameter->getReplacement();
      })
      .Case([](const CXXRewrittenBinaryOperator *rewritten) {
        return rewritten->getSemanticForm();
      })
      .Case([](const InitListExpr *list) {
        return list->isTransparent() ? list->getInit(0) : nullptr;
      })
      .Default(nullptr);
}

Operand ExpressionImporter::evaluateNode(const Expr *expression) {
  if (const Expr *inner = wrapped(expression)) {
    auto usingDefault = context.enterDefault(expression);
    return evaluate(inner);
  }
  if (auto found = standIns.find(expression); found != standIns.end())
    return found->second;
  if (std::optional<Operand> complex = complexes.evaluate(expression))
    return *complex;
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    return evaluateIncrement(expression, *increment);
  if (const auto *cast = dyn_cast<CastExpr>(expression))
    return evaluateCast(cast);
  if (const auto *name = dyn_cast<DeclRefExpr>(expression);
      name && !isa<EnumConstantDecl>(name->getDecl()))
    return variables.lookUp(name->getDecl());
  if (const auto *access = dyn_cast<ArraySubscriptExpr>(expression))
    return evaluateSubscript(access, /*mayBeEnd=*/false);
  if (const auto *access = dyn_cast<MemberExpr>(expression);
      access && !isa<EnumConstantDecl>(access->getMemberDecl()))
    return evaluateMember(access);
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return evaluateUnary(unary);
  if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
    return evaluateConditional(choice, /*wantsValue=*/false);
  if (const auto *choice = dyn_cast<BinaryConditionalOperator>(expression))
    return evaluateWith(choice->getOpaqueValue(), choice->getCommon(), [&] {
      return evaluateConditional(choice, /*wantsValue=*/false);
    });
  if (const auto *call = dyn_cast<CallExpr>(expression))
    return calls.evaluate(call);
  if (isa<CXXThisExpr>(expression))
    return variables.self();
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr>(expression))
    return Address();
  if (const auto *allocation = dyn_cast<CXXNewExpr>(expression))
    return library.evaluateNew(allocation);
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(expression)) {
    library.release(pointer(deletion->getArgument()));
    return {};
  }

  QualType type = expression->getType();
  if (const auto *held = dyn_cast<MaterializeTemporaryExpr>(expression))
    return storage.temporary(type, held, evaluate(held->getSubExpr()));
  if (const auto *literal = dyn_cast<CompoundLiteralExpr>(expression)) {
    extents.evaluate(type);
    Operand value = evaluate(literal->getInitializer());
    return literal->isGLValue() ? storage.temporary(type, literal, value)
                                : value;
  }
  if (isa<CXXConstructExpr, InitListExpr, CXXParenListInitExpr, LambdaExpr,
          CXXStdInitializerListExpr, ImplicitValueInitExpr,
          CXXScalarValueInitExpr>(expression)) {
    Address object = initialisers.construct(expression);
    bool isValue =
        shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer;
    return isValue ? storage.load(object, type) : object;
  }
  if (const auto *block = dyn_cast<StmtExpr>(expression))
    return statements.evaluate(block);
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
      size && size->getKind() == UETT_SizeOf &&
      size->getTypeOfArgument()->isVariableArrayType()) {
    if (size->isArgumentType())
      extents.evaluate(size->getArgumentType());
    else
      place(size->getArgumentExpr());
    return ir.fromIndex(extents.bytesOf(size->getTypeOfArgument()), type);
  }
  if (const auto *line = dyn_cast<SourceLocExpr>(expression);
      line && line->isIntType())
    return ir.integer(line->EvaluateInContext(ast, context.frame->defaultUse)
                          .getInt()
                          .getExtValue(),
                      ir.convertType(type));
  if (std::optional<Operand> constant = evaluateConstant(expression))
    return *constant;
  if (const auto *folded = dyn_cast<ConstantExpr>(expression))
    return evaluate(folded->getSubExpr());
  refuse(expression);
}

std::optional<Operand>
ExpressionImporter::evaluateConstant(const Expr *expression) {
  Expr::EvalResult result;
  if (shapeOf(expression->getType()) != Shape::Scalar ||
      expression->isGLValue() ||
      !expression->EvaluateAsRValue(result,
                                    context.frame->function->getASTContext()) ||
      result.HasSideEffects || !(result.Val.isInt() || result.Val.isFloat()))
    return std::nullopt;
  return arith::ConstantOp::create(
             ir, ir.convertConstant(result.Val, expression->getType()))
      .getResult();
}

void ExpressionImporter::refuse(const Expr *expression) {
  if (isa<CXXThrowExpr>(expression))
    context.needHost("an exception cannot be thrown from a region",
                     "set a flag instead, and throw after the region");
  if (isa<StringLiteral, PredefinedExpr>(expression))
    context.needHost("text is not supported in a region",
                     "move it out of the region");
  if (!expression->getType()->isVoidType() &&
      shapeOf(expression->getType()) == Shape::Opaque)
    context.refuseType(expression->getType());
  context.needHost(describeKind(expression) + " is not supported in a region",
                   "compute its value before the region");
}

/// Whether a part of an assert's test may change something.
static bool isEffect(const Stmt *part) {
  const auto *expression = dyn_cast<Expr>(part);
  if (!expression)
    return false;
  std::optional<BinaryForm> binary = asBinary(expression);
  if (asIncrement(expression) ||
      (binary && BinaryOperator::isAssignmentOp(binary->kind)))
    return true;
  const auto *call = dyn_cast<CallExpr>(part);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (llvm::is_contained<StringRef>({"advance", "copy", "copy_n", "exchange",
                                     "fill_n", "memcpy", "memmove", "memset"},
                                    libraryName(callee)))
    return true;
  return callee && callee->hasBody() &&
         !(method && method->isConst() && !method->getParent()->isLambda() &&
           !method->getParent()->hasMutableFields()) &&
         !callee->getASTContext().getSourceManager().isInSystemHeader(
             callee->getLocation());
}

void ExpressionImporter::dropAssertion(const Expr *test) {
  context.noteOmission("assertions are not checked on the device");
  if (contains(test, isEffect))
    condition(test);
}

Operand ExpressionImporter::valueOf(const Expr *expression) {
  Shape shape = shapeOf(expression->getType());
  if (!expression->isGLValue() || expression->getType()->isFunctionType() ||
      (shape != Shape::Scalar && shape != Shape::Pointer &&
       shape != Shape::Opaque))
    return evaluate(expression);
  const Expr *inner = expression->IgnoreParenNoopCasts(ast);
  At at(ir, expression);
  if (const auto *choice = dyn_cast<ConditionalOperator>(inner))
    return evaluateConditional(choice, /*wantsValue=*/true);
  if (Value extreme = library.evaluateExtremeElement(inner))
    return extreme;
  return storage.load(place(expression), expression->getType());
}

Address ExpressionImporter::place(const Expr *expression) {
  Operand result = evaluate(expression);
  return expression->isGLValue() || expression->getType()->isFunctionType()
             ? result.address
             : storage.temporary(expression->getType(), expression, result);
}

Value ExpressionImporter::condition(const Expr *expression) {
  // As in `assert(test && "why")`.
  if (isa<StringLiteral>(bare(expression)))
    return ir.boolean(true);
  if (isComplex(expression->getType()))
    return complexes.isNonZero(expression);
  Operand value = valueOf(expression);
  At at(ir, expression);
  if (shapeOf(expression->getType()) == Shape::Opaque)
    context.refuseType(expression->getType());
  return value.scalar
             ? ir.convert(value.scalar, expression->getType(), ast.BoolTy)
             : pointers.isNonNull(value.address);
}

Value ExpressionImporter::indexOf(const Expr *expression) {
  return ir.toIndex(scalar(expression), expression->getType());
}

/// Whether `part` may have a side effect that Clang's HasSideEffects misses: a
/// jump, a cleanup, or the evaluation of an array type's extents.
static bool hidesEffect(const Stmt *part) {
  return isa<StmtExpr>(part) ||
         (isa<ExplicitCastExpr, CompoundLiteralExpr>(part) &&
          cast<Expr>(part)->getType()->isVariablyModifiedType()) ||
         (isa<UnaryExprOrTypeTraitExpr>(part) &&
          cast<UnaryExprOrTypeTraitExpr>(part)
              ->getTypeOfArgument()
              ->isVariableArrayType());
}

void ExpressionImporter::discard(const Expr *expression) {
  if (library.checkDiscardedAt(expression))
    return;
  if (expression->HasSideEffects(ast) || contains(expression, hidesEffect))
    evaluate(expression);
}

Operand
ExpressionImporter::evaluateFirst(const Expr *operand,
                                  function_ref<Operand(const Expr *)> use) {
  return withValue(operand, evaluate(operand), use);
}

Operand ExpressionImporter::withValue(const Expr *operand, Operand value,
                                      function_ref<Operand(const Expr *)> use) {
  OpaqueValueExpr standIn(operand->getExprLoc(), operand->getType(),
                          operand->getValueKind());
  llvm::SaveAndRestore outer(standIns);
  standIns[&standIn] = std::move(value);
  return use(&standIn);
}

Operand ExpressionImporter::evaluateWith(const OpaqueValueExpr *standIn,
                                         const Expr *operand,
                                         function_ref<Operand()> use) {
  Operand result = evaluate(operand);
  llvm::SaveAndRestore outer(standIns);
  standIns[standIn] = std::move(result);
  return use();
}

Operand ExpressionImporter::evaluateCast(const CastExpr *cast) {
  const Expr *operand = cast->getSubExpr();
  QualType from = operand->getType(), to = cast->getType();
  if (isa<ExplicitCastExpr>(cast))
    extents.evaluate(to);
  auto classOf = [](QualType type) {
    return type->isPointerType() ? type->getPointeeType() : type;
  };
  switch (cast->getCastKind()) {
  case CK_LValueToRValue:
    return valueOf(operand);
  case CK_NoOp:
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
    return evaluate(operand);
  case CK_ToVoid:
    discard(operand);
    return {};
  case CK_ArrayToPointerDecay:
    return pointers.decay(place(operand));
  case CK_NullToPointer:
    discard(operand);
    return Address();
  case CK_BitCast:
  case CK_LValueBitCast:
    if (std::optional<Address> fresh =
            library.evaluateMalloc(operand, classOf(to)))
      return *fresh;
    return pointers.castPointer(evaluate(operand).address, classOf(from),
                                classOf(to));
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToBoolean:
  case CK_FloatingToIntegral:
    if (shapeOf(from) == Shape::Opaque)
      if (std::optional<Operand> constant = evaluateConstant(cast))
        return *constant;
    return ir.convert(scalar(operand), from, to);
  case CK_PointerToBoolean:
    return pointers.isNonNull(pointer(operand));
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    Address address = evaluate(operand).address;
    QualType type = classOf(from);
    if (shapeOf(type) != Shape::Container)
      for (const CXXBaseSpecifier *base : cast->path()) {
        address = storage.member(address, type,
                                 base->getType()->getAsCXXRecordDecl());
        type = base->getType();
      }
    return address;
  }
  case CK_BaseToDerived: {
    Address address = evaluate(operand).address;
    SmallVector<const CXXBaseSpecifier *> path(cast->path());
    for (size_t step = path.size(); step-- > 0;)
      address = storage.derived(address, path[step]->getType(),
                                step ? path[step - 1]->getType() : classOf(to));
    return address;
  }
  default:
    context.needHost("a conversion from " + context.quote(from) + " to " +
                         context.quote(to) + " is not supported in a region",
                     "convert the value before the region");
  }
}

Address ExpressionImporter::evaluateSubscript(const ArraySubscriptExpr *access,
                                              bool mayBeEnd) {
  const Expr *base = access->getBase();
  if (!base->getType()->isPointerType())
    context.refuseType(base->getType());
  // In `index[array]` the index still comes first.
  Value early = base == access->getRHS() ? indexOf(access->getIdx()) : Value();
  auto index = [&] { return early ? early : indexOf(access->getIdx()); };
  const auto *decayed = dyn_cast<ImplicitCastExpr>(base->IgnoreParens());
  if (!decayed || decayed->getCastKind() != CK_ArrayToPointerDecay) {
    Address start = pointer(base);
    return pointers.advance(start, access->getType(), index());
  }
  QualType type = decayed->getSubExpr()->getType();
  Address array = place(decayed->getSubExpr());
  Value position = index();
  if (mayBeEnd && constantOf(position) && !type->isIncompleteArrayType() &&
      constantOf(position) == constantOf(extents.lengthOf(type)))
    return pointers.advance(pointers.decay(array), access->getType(), position);
  return pointers.subscript(array, type, position);
}

Address ExpressionImporter::evaluateMember(const MemberExpr *access) {
  const Expr *base = access->getBase();
  const ValueDecl *declaration = access->getMemberDecl();
  if (!isa<FieldDecl>(declaration)) {
    discard(base);
    return variables.lookUp(declaration);
  }
  if (access->isArrow())
    return storage.member(pointer(base), base->getType()->getPointeeType(),
                          declaration);
  return storage.member(place(base), base->getType(), declaration);
}

} // namespace stencil::frontend
