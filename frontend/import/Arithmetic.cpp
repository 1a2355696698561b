// Conversions and operators on numbers, with the semantics of C.
#include "frontend/import/KernelBuilder.h"

#include "frontend/import/ImportContext.h"
#include "frontend/import/Language.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace clang;

namespace stencil::frontend {

mlir::Type KernelBuilder::convertType(QualType scalar) {
  if (shapeOf(scalar) != Shape::Scalar)
    context.refuseType(scalar);
  return convertScalar(scalar, ast, getContext());
}

mlir::TypedAttr KernelBuilder::convertConstant(const APValue &value,
                                               QualType type) {
  mlir::Type converted = convertType(type);
  if (value.isFloat())
    return getFloatAttr(converted, value.getFloat());
  if (value.isInt())
    return getIntegerAttr(converted, value.getInt().extOrTrunc(
                                         converted.getIntOrFloatBitWidth()));
  return getZeroAttr(converted);
}

Value KernelBuilder::zeroOf(QualType type) {
  return arith::ConstantOp::create(*this, getZeroAttr(convertType(type)));
}

Value KernelBuilder::convert(Value value, QualType from, QualType to) {
  mlir::Type source = convertType(from), target = convertType(to);
  if (source == target)
    return value;
  if (target.isInteger(1)) {
    // C makes an int of every comparison.
    auto widened = value.getDefiningOp<arith::ExtUIOp>();
    return widened && widened.getIn().getType() == target
               ? widened.getIn()
               : compare(BO_NE, value, zeroOf(from), isSigned(from));
  }
  bool widens = source.getIntOrFloatBitWidth() < target.getIntOrFloatBitWidth();
  if (source.isFloat() && target.isFloat()) {
    // MLIR does not fold a conversion that rounds, so do it here.
    if (llvm::APFloat known(0.0);
        mlir::matchPattern(value, mlir::m_ConstantFloat(&known)))
      return arith::ConstantOp::create(
          *this, getFloatAttr(target, known.convertToDouble()));
    return widens ? createOrFold<arith::ExtFOp>(target, value)
                  : createOrFold<arith::TruncFOp>(target, value);
  }
  if (source.isFloat())
    return isSigned(to) ? createOrFold<arith::FPToSIOp>(target, value)
                        : createOrFold<arith::FPToUIOp>(target, value);
  if (target.isFloat())
    return isSigned(from) ? createOrFold<arith::SIToFPOp>(target, value)
                          : createOrFold<arith::UIToFPOp>(target, value);
  if (!widens)
    return createOrFold<arith::TruncIOp>(target, value);
  return isSigned(from) ? createOrFold<arith::ExtSIOp>(target, value)
                        : createOrFold<arith::ExtUIOp>(target, value);
}

Value KernelBuilder::toIndex(Value value, QualType type) {
  // At the width of an index the two casts agree.
  if (isSigned(type) || value.getType().isInteger(64))
    return createOrFold<arith::IndexCastOp>(getIndexType(), value);
  return createOrFold<arith::IndexCastUIOp>(getIndexType(), value);
}

Value KernelBuilder::fromIndex(Value value, QualType type) {
  return createOrFold<arith::IndexCastOp>(convertType(type), value);
}

Value KernelBuilder::arithmetic(BinaryOperatorKind kind, Value left,
                                Value right, QualType type) {
  bool isFloat = left.getType().isFloat(), hasSign = isSigned(type);
  auto flags = neverOverflows(type, ast.getLangOpts())
                   ? arith::IntegerOverflowFlags::nsw
                   : arith::IntegerOverflowFlags::none;
  switch (kind) {
  case BO_Add:
    return isFloat ? createOrFold<arith::AddFOp>(left, right)
                   : createOrFold<arith::AddIOp>(left, right, flags);
  case BO_Sub:
    return isFloat ? createOrFold<arith::SubFOp>(left, right)
                   : createOrFold<arith::SubIOp>(left, right, flags);
  case BO_Mul:
    return isFloat ? createOrFold<arith::MulFOp>(left, right)
                   : createOrFold<arith::MulIOp>(left, right, flags);
  case BO_Div:
    if (isFloat)
      return createOrFold<arith::DivFOp>(left, right);
    return hasSign ? createOrFold<arith::DivSIOp>(left, right)
                   : createOrFold<arith::DivUIOp>(left, right);
  case BO_Rem:
    return hasSign ? createOrFold<arith::RemSIOp>(left, right)
                   : createOrFold<arith::RemUIOp>(left, right);
  case BO_Shl:
    return createOrFold<arith::ShLIOp>(left, right);
  case BO_Shr:
    return hasSign ? createOrFold<arith::ShRSIOp>(left, right)
                   : createOrFold<arith::ShRUIOp>(left, right);
  case BO_And:
    return createOrFold<arith::AndIOp>(left, right);
  case BO_Or:
    return createOrFold<arith::OrIOp>(left, right);
  case BO_Xor:
    return createOrFold<arith::XOrIOp>(left, right);
  default:
    llvm_unreachable("not an arithmetic operator");
  }
}

Value KernelBuilder::compare(BinaryOperatorKind kind, Value left, Value right,
                             bool isSigned) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  struct Predicates {
    F onFloats;
    I onSigned, onUnsigned;
  };
  static const std::map<BinaryOperatorKind, Predicates> table = {
      {BO_LT, {F::OLT, I::slt, I::ult}}, {BO_GT, {F::OGT, I::sgt, I::ugt}},
      {BO_LE, {F::OLE, I::sle, I::ule}}, {BO_GE, {F::OGE, I::sge, I::uge}},
      {BO_EQ, {F::OEQ, I::eq, I::eq}},   {BO_NE, {F::UNE, I::ne, I::ne}}};
  const Predicates &predicates = table.at(kind);
  if (left.getType().isFloat())
    return createOrFold<arith::CmpFOp>(predicates.onFloats, left, right);
  return createOrFold<arith::CmpIOp>(
      isSigned ? predicates.onSigned : predicates.onUnsigned, left, right);
}

Value KernelBuilder::hypotenuse(ArrayRef<Value> sides, QualType type) {
  auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(*this,
                                     getFloatAttr(convertType(type), value));
  };
  Value largest = number(0);
  for (Value side : sides)
    largest = arith::MaxNumFOp::create(*this, largest,
                                       mlir::math::AbsFOp::create(*this, side));
  // A power of two keeps the squares within the range of a float, exactly.
  Value scale =
      select(compare(BO_GT, largest, number(0x1p60), true), number(0x1p-70),
             select(compare(BO_LT, largest, number(0x1p-50), true),
                    number(0x1p100), number(1)));
  Value sum;
  for (Value side : sides) {
    Value scaled = arithmetic(BO_Mul, side, scale, type);
    Value square = arithmetic(BO_Mul, scaled, scaled, type);
    sum = sum ? arithmetic(BO_Add, sum, square, type) : square;
  }
  // An infinite side prevails over a NaN.
  return select(
      compare(BO_EQ, largest, number(HUGE_VAL), true), largest,
      arithmetic(BO_Div, mlir::math::SqrtOp::create(*this, sum), scale, type));
}

} // namespace stencil::frontend
