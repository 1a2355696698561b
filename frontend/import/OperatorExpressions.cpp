// The built-in operators, and those of iterators.
#include "frontend/import/ExpressionImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/ComplexImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

Operand ExpressionImporter::evaluateUnary(const UnaryOperator *unary) {
  const Expr *operand = unary->getSubExpr();
  QualType type = unary->getType();
  switch (unary->getOpcode()) {
  case UO_Deref:
    return pointer(operand);
  case UO_AddrOf:
    if (const auto *access =
            dyn_cast<ArraySubscriptExpr>(operand->IgnoreParens()))
      return evaluateSubscript(access, /*mayBeEnd=*/true);
    if (type->isMemberPointerType())
      context.refuseType(type);
    return place(operand);
  case UO_Plus:
    return valueOf(operand);
  case UO_Minus:
    if (type->isFloatingType())
      return ir.createOrFold<arith::NegFOp>(scalar(operand));
    return ir.arithmetic(BO_Sub, ir.zeroOf(type), scalar(operand), type);
  case UO_Not:
    return ir.arithmetic(BO_Xor, scalar(operand),
                         ir.integer(-1, ir.convertType(type)), type);
  case UO_LNot:
    return ir.convert(ir.negate(condition(operand)), ast.BoolTy, type);
  default:
    refuse(unary);
  }
}

Operand ExpressionImporter::evaluateBinary(const Expr *expression,
                                           const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = expression->getType();
  if (kind == BO_Comma) {
    discard(left);
    return evaluate(right);
  }
  if (kind != BO_Assign && !BinaryOperator::isLogicalOp(kind) &&
      (isComplex(left->getType()) || isComplex(right->getType())))
    return complexes.evaluateBinary(cast<BinaryOperator>(expression));
  if (BinaryOperator::isAssignmentOp(kind))
    return evaluateAssignment(expression, binary);
  if (BinaryOperator::isLogicalOp(kind)) {
    auto second = [&] { return condition(right); };
    auto settled = [&] { return ir.boolean(kind == BO_LOr); };
    Value first = condition(left);
    return ir.convert(
        kind == BO_LOr ? ir.emitChoice(first, ir.getI1Type(), settled, second)
                       : ir.emitChoice(first, ir.getI1Type(), second, settled),
        ast.BoolTy, type);
  }
  if (kind == BO_Cmp || BinaryOperator::isPtrMemOp(kind))
    refuse(expression);
  if (shapeOf(left->getType()) == Shape::Pointer ||
      shapeOf(right->getType()) == Shape::Pointer)
    return evaluateOnPointers(expression, binary);
  if (type->isFloat16Type())
    return ir.convert(evaluateInFloat(expression), ast.FloatTy, type);

  Value first = scalar(left);
  Value second = scalar(right);
  if (BinaryOperator::isComparisonOp(kind))
    return ir.convert(
        ir.compare(kind, first, second, isSigned(left->getType())), ast.BoolTy,
        type);
  return ir.arithmetic(kind, first, ir.convert(second, right->getType(), type),
                       type);
}

Operand ExpressionImporter::evaluateOnPointers(const Expr *expression,
                                               const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = expression->getType();
  if (shapeOf(left->getType()) != Shape::Pointer)
    std::swap(left, right);
  Address first = pointer(left);
  if (BinaryOperator::isComparisonOp(kind))
    return ir.convert(pointers.compare(kind, first, pointer(right)), ast.BoolTy,
                      type);
  QualType pointee = elementOf(left->getType());
  if (shapeOf(right->getType()) == Shape::Pointer)
    return ir.fromIndex(pointers.countBetween(pointer(right), first, pointee),
                        type);
  Value count = indexOf(right);
  return pointers.advance(
      first, pointee, kind == BO_Add ? count : ir.subtract(ir.index(0), count));
}

/// Refuses to leave in the host's pointer a place that the data chose.
void ExpressionImporter::checkEscape(const Address &place, const Expr *value) {
  const auto *unary = dyn_cast<UnaryOperator>(bare(value));
  bool isComputed = (unary && unary->getOpcode() == UO_AddrOf) ||
                    asBinary(bare(value)).has_value();
  if (!context.underDataCondition || !isComputed)
    return;
  for (const Object *object : place.objects)
    if (object->host &&
        (object->isIndirect || uses.isLiveAfter(object->variable)))
      context.refuse(
          "the address of an element that the data chooses escapes from the "
          "region in the pointer '" +
              object->name + "'",
          "record a flag in an array, and search that after the region");
}

Operand ExpressionImporter::evaluateAssignment(const Expr *expression,
                                               const BinaryForm &binary) {
  auto [kind, left, right] = binary;
  QualType type = left->getType();
  const auto *compound = dyn_cast<CompoundAssignOperator>(expression);
  bool inFloat = compound && right->getType()->isFloat16Type() &&
                 compound->getComputationResultType().UseExcessPrecision(ast);
  Operand value = inFloat ? evaluateInFloat(right) : valueOf(right);
  Address target = place(left);
  At at(ir, left);
  Shape shape = shapeOf(type);
  if (shape != Shape::Scalar && shape != Shape::Pointer) {
    aggregates.transfer(target, value.address, type, CopyKind::CopyAssign);
    return target;
  }

  if (kind == BO_Assign) {
    if (shape == Shape::Pointer)
      checkEscape(target, right);
  } else if (shape == Shape::Pointer) {
    Value count = ir.toIndex(value.scalar, right->getType());
    value = pointers.advance(
        tree.inBuffer(storage.load(target, type).address), elementOf(type),
        kind == BO_AddAssign ? count : ir.subtract(ir.index(0), count));
  } else {
    QualType common =
        inFloat ? ast.FloatTy : compound->getComputationResultType();
    Value operand = inFloat
                        ? value.scalar
                        : ir.convert(value.scalar, right->getType(), common);
    Value old = ir.convert(storage.load(target, type).scalar, type, common);
    value = ir.convert(
        ir.arithmetic(BinaryOperator::getOpForCompoundAssignment(kind), old,
                      operand, common),
        common, type);
  }
  storage.store(target, type, value);
  return expression->isGLValue() ? target : value;
}

Operand ExpressionImporter::evaluateIncrement(const Expr *expression,
                                              const IncrementForm &form) {
  QualType type = form.operand->getType();
  Address target = place(form.operand);
  Operand old = storage.load(target, type), next;
  if (shapeOf(type) == Shape::Pointer) {
    next = pointers.advance(tree.inBuffer(old.address), elementOf(type),
                            ir.index(form.amount));
  } else {
    QualType common = ast.isPromotableIntegerType(type)
                          ? ast.getPromotedIntegerType(type)
                          : type;
    Value one = ir.convert(ir.integer(1, ir.getI32Type()), ast.IntTy, common);
    next = ir.convert(ir.arithmetic(form.amount > 0 ? BO_Add : BO_Sub,
                                    ir.convert(old.scalar, type, common), one,
                                    common),
                      common, type);
  }
  storage.store(target, type, next);
  if (expression->isGLValue())
    return target;
  return form.isPrefix ? next : old;
}

Operand ExpressionImporter::evaluateConditional(
    const AbstractConditionalOperator *choice, bool wantsValue) {
  const Expr *ifTrue = choice->getTrueExpr(), *ifFalse = choice->getFalseExpr();
  QualType type = choice->getType();
  if (!ifTrue->HasSideEffects(ast) &&
      sites.importAssertion(choice->getCond(), ifFalse))
    return {};
  auto branch = [&](const Expr *taken) {
    return wantsValue ? valueOf(taken) : evaluate(taken);
  };
  Moment start = storage.now();
  Value test = condition(choice->getCond());
  if (std::optional<int64_t> known = constantOf(test))
    return branch(*known ? ifTrue : ifFalse);
  if (type->isVoidType()) {
    ir.emitIf(test, [&] { discard(ifTrue); }, [&] { discard(ifFalse); });
    return {};
  }

  bool isPlace = choice->isGLValue() && !wantsValue;
  if (shapeOf(type) == Shape::Scalar &&
      (!isPlace || (type.isConstQualified() && !tree.needsIdentity(choice)))) {
    Value value = ir.emitChoice(
        test, ir.convertType(type), [&] { return scalar(ifTrue); },
        [&] { return scalar(ifFalse); });
    return isPlace ? Operand(storage.snapshot(type, choice, value, start))
                   : value;
  }

  QualType held = isPlace ? ast.getPointerType(type) : type;
  bool isPointer = shapeOf(held) == Shape::Pointer;
  Address result = tree.addressOf(tree.makeLocal(held, choice));
  auto assign = [&](const Expr *taken) {
    Operand value = branch(taken);
    if (isPointer)
      storage.store(result, held, value);
    else
      aggregates.transfer(result, value.address, held, CopyKind::CopyAssign);
  };
  ir.emitIf(test, [&] { assign(ifTrue); }, [&] { assign(ifFalse); });
  return isPointer ? storage.load(result, held) : result;
}

static const BinaryOperator *asHalfArithmetic(const Expr *expression) {
  const auto *binary = dyn_cast<BinaryOperator>(expression->IgnoreParens());
  return binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp())
             ? binary
             : nullptr;
}

Value ExpressionImporter::evaluateInFloat(const Expr *expression) {
  auto deeper = descend();
  QualType half = expression->getType();
  if (const auto *unary = dyn_cast<UnaryOperator>(expression->IgnoreParens());
      unary && unary->getOpcode() == UO_Minus)
    return ir.createOrFold<arith::NegFOp>(evaluateInFloat(unary->getSubExpr()));
  const BinaryOperator *binary = asHalfArithmetic(expression);
  if (!binary)
    return ir.convert(scalar(expression), half, ast.FloatTy);
  Value left = evaluateInFloat(binary->getLHS());
  Value right = evaluateInFloat(binary->getRHS());
  Value result = ir.arithmetic(binary->getOpcode(), left, right, ast.FloatTy);
  if (half.UseExcessPrecision(ast))
    return result;
  return ir.convert(ir.convert(result, ast.FloatTy, half), half, ast.FloatTy);
}

} // namespace stencil::frontend
