// Complex numbers. One is held as an array of its two parts, and std::complex
// is a class round that, inlined like any other.
#include "frontend/Importer.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace clang;

namespace stencil::frontend {

/// Arithmetic on numbers whose parts have one type.
class ComplexMath {
public:
  /// A real operand has no imaginary part, rather than a zero one.
  struct Number {
    Value real, imaginary;
  };

  /// `type` is complex, or is that of the parts.
  ComplexMath(Importer &importer, QualType type)
      : importer(importer), b(importer.b),
        part(isComplex(type) ? elementOf(type) : type) {}

  Address partOf(const Address &number, int position) {
    return importer.advance(importer.decay(number), part,
                            importer.index(position));
  }

  Number read(const Address &number, QualType type) {
    auto one = [&](int position) {
      Address place = ComplexMath(importer, type).partOf(number, position);
      return importer.convert(importer.load(place, elementOf(type)).scalar,
                              elementOf(type), part);
    };
    return {one(0), one(1)};
  }

  Number evaluate(const Expr *operand) {
    QualType type = operand->getType();
    if (isComplex(type))
      return read(importer.place(operand), type);
    return {importer.convert(importer.scalar(operand), type, part)};
  }

  Address hold(Number number, QualType type, const Expr *origin) {
    Address held = importer.addressOf(importer.makeLocal(type, origin));
    importer.initialise(partOf(held, 0), part, number.real);
    importer.initialise(partOf(held, 1), part, imaginaryOf(number));
    return held;
  }

  Number conjugate(Number number) {
    return {number.real, negated(imaginaryOf(number))};
  }

  Number negated(Number number) {
    return {negated(number.real), negated(number.imaginary)};
  }

  Value equal(Number left, Number right) {
    Value real = importer.compare(BO_EQ, left.real, right.real, true);
    Value imaginary =
        importer.compare(BO_EQ, imaginaryOf(left), imaginaryOf(right), true);
    return b.createOrFold<arith::AndIOp>(real, imaginary);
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
    Value size = mlir::math::ExpOp::create(b, number.real);
    Value real = times(size, mlir::math::CosOp::create(b, number.imaginary));
    // The result for a real number is real, even if it overflows.
    Value sine = mlir::math::SinOp::create(b, number.imaginary);
    return {real, ifEqual(number.imaginary, importer.zeroOf(part),
                          number.imaginary, times(size, sine))};
  }

  Value imaginaryOf(Number number) {
    return number.imaginary ? number.imaginary : importer.zeroOf(part);
  }

private:
  // These take a missing value for an exact zero.
  Value negated(Value value) {
    return value ? b.createOrFold<arith::NegFOp>(value) : value;
  }
  Value sum(BinaryOperatorKind kind, Value left, Value right) {
    if (left && right)
      return importer.arithmetic(kind, left, right, part);
    return left ? left : kind == BO_Sub ? negated(right) : right;
  }
  Value times(Value left, Value right) {
    return left && right ? importer.arithmetic(BO_Mul, left, right, part)
                         : Value();
  }
  Value over(Value left, Value right) {
    return left ? importer.arithmetic(BO_Div, left, right, part) : left;
  }

  Value ifEqual(Value left, Value right, Value then, Value otherwise) {
    return importer
        .select(importer.compare(BO_EQ, left, right, true), then, otherwise)
        .scalar;
  }

  /// Scales the divisor first, so that its squares stay in range.
  Number divide(Number left, Number right) {
    Value real = mlir::math::AbsFOp::create(b, right.real);
    Value imaginary = mlir::math::AbsFOp::create(b, right.imaginary);
    Value scale = arith::MaxNumFOp::create(b, real, imaginary);
    // The larger part becomes 1 even if it is zero or infinite, so that the
    // quotient is then infinite or zero, as in C.
    Value one = arith::ConstantOp::create(b, b.getOneAttr(scale.getType()));
    auto scaled = [&](Value value, Value size) {
      Value sign = mlir::math::CopySignOp::create(b, one, value);
      return ifEqual(size, scale, sign, over(value, scale));
    };
    Number unit{scaled(right.real, real),
                ifEqual(imaginary, importer.zeroOf(part), right.imaginary,
                        scaled(right.imaginary, imaginary))};
    Value size = apply(BO_Mul, right, conjugate(unit)).real;
    return apply(BO_Div, apply(BO_Mul, left, conjugate(unit)), {size});
  }

  Importer &importer;
  mlir::ImplicitLocOpBuilder &b;
  QualType part;
};

Value Importer::isNonZeroComplex(const Expr *number) {
  ComplexMath math(*this, number->getType());
  ComplexMath::Number value = math.evaluate(number);
  return negate(math.equal(value, {zeroOf(elementOf(number->getType()))}));
}

Operand Importer::evaluateComplexBinary(const BinaryOperator *binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  QualType type = binary->getType();
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(binary)) {
    if (!isComplex(type))
      refuseExpression(binary);
    QualType common = compound->getComputationResultType();
    ComplexMath math(*this, common), own(*this, type);
    ComplexMath::Number operand = math.evaluate(right);
    Address target = place(left);
    Address result =
        math.hold(math.apply(BinaryOperator::getOpForCompoundAssignment(
                                 binary->getOpcode()),
                             math.read(target, type), operand),
                  common, binary);
    transfer(target, own.hold(own.read(result, common), type, binary), type,
             Transfer::CopyAssign);
    return target;
  }
  ComplexMath math(*this,
                   (isComplex(left->getType()) ? left : right)->getType());
  ComplexMath::Number first = math.evaluate(left),
                      second = math.evaluate(right);
  if (!binary->isEqualityOp())
    return math.hold(math.apply(binary->getOpcode(), first, second), type,
                     binary);
  Value same = math.equal(first, second);
  return convert(binary->getOpcode() == BO_EQ ? same : negate(same), ast.BoolTy,
                 type);
}

std::optional<Operand> Importer::evaluateComplex(const Expr *expression) {
  QualType type = expression->getType();
  ComplexMath math(*this, type);
  if (const auto *literal = dyn_cast<ImaginaryLiteral>(expression);
      literal && isComplex(type))
    return math.hold({zeroOf(elementOf(type)), scalar(literal->getSubExpr())},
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
      return condition(operand);
  }

  const auto *unary = dyn_cast<UnaryOperator>(expression);
  if (!unary || !isComplex(unary->getSubExpr()->getType()))
    return std::nullopt;
  const Expr *operand = unary->getSubExpr();
  switch (unary->getOpcode()) {
  case UO_Real:
  case UO_Imag: {
    Address part = math.partOf(place(operand), unary->getOpcode() == UO_Imag);
    return unary->isGLValue() ? part : load(part, type);
  }
  case UO_Minus:
    return math.hold(math.negated(math.evaluate(operand)), type, unary);
  case UO_Not:
    return math.hold(math.conjugate(math.evaluate(operand)), type, unary);
  default:
    return std::nullopt;
  }
}

std::optional<Operand> Importer::callComplex(const CallExpr *call,
                                             StringRef name) {
  QualType type = call->getType();
  ComplexMath math(*this, type);
  if (name == "complex") {
    Value real = scalar(call->getArg(0));
    return math.hold({real, scalar(call->getArg(1))}, type, call);
  }
  name.consume_back("f");
  if (!llvm::is_contained<StringRef>(
          {"creal", "cimag", "cabs", "carg", "conj", "cexp"}, name))
    return std::nullopt;
  ComplexMath::Number number = math.evaluate(call->getArg(0));
  if (name == "creal" || name == "cimag")
    return name == "creal" ? number.real : number.imaginary;
  if (name == "cabs")
    return hypotenuse({number.real, number.imaginary}, type);
  if (name == "carg")
    return mlir::math::Atan2Op::create(b, number.imaginary, number.real)
        .getResult();
  return math.hold(name == "conj" ? math.conjugate(number)
                                  : math.exponential(number),
                   type, call);
}

} // namespace stencil::frontend
