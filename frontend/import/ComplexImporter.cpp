#include "frontend/import/ComplexImporter.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace clang;

namespace stencil::frontend {

namespace {

/// Arithmetic on numbers whose parts have one type.
class ComplexMath {
public:
  /// A real operand has no imaginary part, rather than a zero one.
  struct Number {
    Value real, imaginary;
  };

  /// `type` is complex, or is that of the parts.
  ComplexMath(const ImportParts &parts, QualType type)
      : ir(parts.ir), tree(parts.tree), pointers(parts.pointers),
        storage(parts.storage), expressions(parts.expressions), parts(parts),
        part(isComplex(type) ? elementOf(type) : type) {}

  Address partOf(const Address &number, int position) {
    return pointers.advance(pointers.decay(number), part, ir.index(position));
  }

  Number read(const Address &number, QualType type) {
    auto one = [&](int position) {
      Address place = ComplexMath(parts, type).partOf(number, position);
      return ir.convert(storage.load(place, elementOf(type)).scalar,
                        elementOf(type), part);
    };
    return {one(0), one(1)};
  }

  Number evaluate(const Expr *operand) {
    QualType type = operand->getType();
    if (isComplex(type))
      return read(expressions.place(operand), type);
    return {ir.convert(expressions.scalar(operand), type, part)};
  }

  Address hold(Number number, QualType type, const Expr *origin) {
    Address held = tree.addressOf(tree.makeLocal(type, origin));
    storage.initialise(partOf(held, 0), part, number.real);
    storage.initialise(partOf(held, 1), part, imaginaryOf(number));
    return held;
  }

  Number conjugate(Number number) {
    return {number.real, negated(imaginaryOf(number))};
  }

  Number negated(Number number) {
    return {negated(number.real), negated(number.imaginary)};
  }

  Value equal(Number left, Number right) {
    Value real = ir.compare(BO_EQ, left.real, right.real, true);
    Value imaginary =
        ir.compare(BO_EQ, imaginaryOf(left), imaginaryOf(right), true);
    return ir.createOrFold<arith::AndIOp>(real, imaginary);
  }

  Number apply(BinaryOperatorKind kind, Number left, Number right) {
    auto [p, q] = left;
    auto [r, s] = right;
    if (kind == BO_Div)
      return s ? divide(left, right) : Number{over(p, r), over(q, r)};
    if (kind != BO_Mul)
      return {sum(kind, p, r), sum(kind, q, s)};
    Value pr = times(p, r), qs = times(q, s), ps = times(p, s),
          qr = times(q, r);
    return {sum(BO_Sub, pr, qs), sum(BO_Add, ps, qr)};
  }

  Number exponential(Number number) {
    Value size = mlir::math::ExpOp::create(ir, number.real);
    Value real = times(size, mlir::math::CosOp::create(ir, number.imaginary));
    // The result for a real number is real, even if it overflows.
    Value sine = mlir::math::SinOp::create(ir, number.imaginary);
    return {real, ifEqual(number.imaginary, ir.zeroOf(part), number.imaginary,
                          times(size, sine))};
  }

  Value imaginaryOf(Number number) {
    return number.imaginary ? number.imaginary : ir.zeroOf(part);
  }

private:
  // These take a missing value for an exact zero.
  Value negated(Value value) {
    return value ? ir.createOrFold<arith::NegFOp>(value) : value;
  }
  Value sum(BinaryOperatorKind kind, Value left, Value right) {
    if (left && right)
      return ir.arithmetic(kind, left, right, part);
    return left ? left : kind == BO_Sub ? negated(right) : right;
  }
  Value times(Value left, Value right) {
    return left && right ? ir.arithmetic(BO_Mul, left, right, part) : Value();
  }
  Value over(Value left, Value right) {
    return left ? ir.arithmetic(BO_Div, left, right, part) : left;
  }

  Value ifEqual(Value left, Value right, Value then, Value otherwise) {
    return ir.select(ir.compare(BO_EQ, left, right, true), then, otherwise);
  }

  /// Scales the divisor first, so that its squares stay in range.
  Number divide(Number left, Number right) {
    Value real = mlir::math::AbsFOp::create(ir, right.real);
    Value imaginary = mlir::math::AbsFOp::create(ir, right.imaginary);
    Value scale = arith::MaxNumFOp::create(ir, real, imaginary);
    // The larger part becomes 1 even if it is zero or infinite, so that the
    // quotient is then infinite or zero, as in C.
    Value one = arith::ConstantOp::create(ir, ir.getOneAttr(scale.getType()));
    auto scaled = [&](Value value, Value size) {
      Value sign = mlir::math::CopySignOp::create(ir, one, value);
      return ifEqual(size, scale, sign, over(value, scale));
    };
    Number unit{scaled(right.real, real),
                ifEqual(imaginary, ir.zeroOf(part), right.imaginary,
                        scaled(right.imaginary, imaginary))};
    Value size = apply(BO_Mul, right, conjugate(unit)).real;
    return apply(BO_Div, apply(BO_Mul, left, conjugate(unit)), {size});
  }

  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  ExpressionImporter &expressions;
  const ImportParts &parts;
  QualType part;
};

} // namespace

Value ComplexImporter::isNonZero(const Expr *number) {
  ComplexMath math(parts, number->getType());
  ComplexMath::Number value = math.evaluate(number);
  return ir.negate(
      math.equal(value, {ir.zeroOf(elementOf(number->getType()))}));
}

Operand ComplexImporter::evaluateBinary(const BinaryOperator *binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  QualType type = binary->getType();
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(binary)) {
    QualType common = compound->getComputationResultType();
    BinaryOperatorKind kind =
        BinaryOperator::getOpForCompoundAssignment(binary->getOpcode());
    ComplexMath math(parts, common), own(parts, type);
    ComplexMath::Number operand = math.evaluate(right);
    Address target = expressions.place(left);
    if (!isComplex(type)) {
      Value old = ir.convert(storage.load(target, type).scalar, type,
                             elementOf(common));
      ComplexMath::Number result = math.apply(kind, {old}, operand);
      Value value =
          type->isBooleanType()
              ? ir.negate(math.equal(result, {ir.zeroOf(elementOf(common))}))
              : ir.convert(result.real, elementOf(common), type);
      storage.store(target, type, value);
      return binary->isGLValue() ? Operand(target) : value;
    }
    Address result = math.hold(
        math.apply(kind, math.read(target, type), operand), common, binary);
    aggregates.transfer(target,
                        own.hold(own.read(result, common), type, binary), type,
                        CopyKind::CopyAssign);
    return target;
  }
  ComplexMath math(parts,
                   (isComplex(left->getType()) ? left : right)->getType());
  ComplexMath::Number first = math.evaluate(left),
                      second = math.evaluate(right);
  if (!binary->isEqualityOp())
    return math.hold(math.apply(binary->getOpcode(), first, second), type,
                     binary);
  Value same = math.equal(first, second);
  return ir.convert(binary->getOpcode() == BO_EQ ? same : ir.negate(same),
                    ast.BoolTy, type);
}

std::optional<Operand> ComplexImporter::evaluate(const Expr *expression) {
  QualType type = expression->getType();
  ComplexMath math(parts, type);
  if (const auto *literal = dyn_cast<ImaginaryLiteral>(expression);
      literal && isComplex(type))
    return math.hold(
        {ir.zeroOf(elementOf(type)), expressions.scalar(literal->getSubExpr())},
        type, literal);

  if (const auto *cast = dyn_cast<CastExpr>(expression)) {
    const Expr *operand = cast->getSubExpr();
    CastKind kind = cast->getCastKind();
    if (isComplex(type) &&
        (kind == CK_FloatingRealToComplex || kind == CK_FloatingComplexCast))
      return math.hold(math.evaluate(operand), type, cast);
    if (kind == CK_FloatingComplexToReal)
      return math.evaluate(operand).real;
    if (kind == CK_FloatingComplexToBoolean)
      return expressions.condition(operand);
  }

  const auto *unary = dyn_cast<UnaryOperator>(expression);
  if (!unary || !isComplex(unary->getSubExpr()->getType()))
    return std::nullopt;
  const Expr *operand = unary->getSubExpr();
  switch (unary->getOpcode()) {
  case UO_Real:
  case UO_Imag: {
    Address part =
        math.partOf(expressions.place(operand), unary->getOpcode() == UO_Imag);
    return unary->isGLValue() ? part : storage.load(part, type);
  }
  case UO_Minus:
    return math.hold(math.negated(math.evaluate(operand)), type, unary);
  case UO_Not:
    return math.hold(math.conjugate(math.evaluate(operand)), type, unary);
  default:
    return std::nullopt;
  }
}

std::optional<Operand> ComplexImporter::call(const CallExpr *call,
                                             StringRef name) {
  QualType type = call->getType();
  ComplexMath math(parts, type);
  if (name == "complex") {
    Value real = expressions.scalar(call->getArg(0));
    return math.hold({real, expressions.scalar(call->getArg(1))}, type, call);
  }
  name.consume_back("f");
  if (!llvm::is_contained<StringRef>(
          {"creal", "cimag", "cabs", "carg", "conj", "cexp"}, name))
    return std::nullopt;
  ComplexMath::Number number = math.evaluate(call->getArg(0));
  if (name == "creal" || name == "cimag")
    return name == "creal" ? number.real : number.imaginary;
  if (name == "cabs")
    return ir.hypotenuse({number.real, number.imaginary}, type);
  if (name == "carg")
    return mlir::math::Atan2Op::create(ir, number.imaginary, number.real)
        .getResult();
  return math.hold(name == "conj" ? math.conjugate(number)
                                  : math.exponential(number),
                   type, call);
}

} // namespace stencil::frontend
