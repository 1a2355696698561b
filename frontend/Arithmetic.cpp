// Conversions and operators on numbers, with the semantics of C.
#include "frontend/Importer.h"

#include "frontend/Language.h"

using namespace clang;

namespace stencil::frontend {

Value Importer::zeroOf(QualType type) {
  return arith::ConstantOp::create(b, b.getZeroAttr(convertType(type)));
}

Value Importer::convert(Value value, QualType from, QualType to) {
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
    // The folder declines to round.
    if (llvm::APFloat known(0.0);
        mlir::matchPattern(value, mlir::m_ConstantFloat(&known)))
      return arith::ConstantOp::create(
          b, b.getFloatAttr(target, known.convertToDouble()));
    return widens ? b.createOrFold<arith::ExtFOp>(target, value)
                  : b.createOrFold<arith::TruncFOp>(target, value);
  }
  if (source.isFloat())
    return isSigned(to) ? b.createOrFold<arith::FPToSIOp>(target, value)
                        : b.createOrFold<arith::FPToUIOp>(target, value);
  if (target.isFloat())
    return isSigned(from) ? b.createOrFold<arith::SIToFPOp>(target, value)
                          : b.createOrFold<arith::UIToFPOp>(target, value);
  if (!widens)
    return b.createOrFold<arith::TruncIOp>(target, value);
  return isSigned(from) ? b.createOrFold<arith::ExtSIOp>(target, value)
                        : b.createOrFold<arith::ExtUIOp>(target, value);
}

Value Importer::toIndex(Value value, QualType type) {
  // At the width of an index the two casts agree.
  if (isSigned(type) || value.getType().isInteger(64))
    return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), value);
  return b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), value);
}

Value Importer::fromIndex(Value value, QualType type) {
  return b.createOrFold<arith::IndexCastOp>(convertType(type), value);
}

Value Importer::arithmetic(BinaryOperatorKind kind, Value left, Value right,
                           QualType type) {
  bool isFloat = left.getType().isFloat(), hasSign = isSigned(type);
  auto flags = neverOverflows(type, ast.getLangOpts())
                   ? arith::IntegerOverflowFlags::nsw
                   : arith::IntegerOverflowFlags::none;
  switch (kind) {
  case BO_Add:
    return isFloat ? b.createOrFold<arith::AddFOp>(left, right)
                   : b.createOrFold<arith::AddIOp>(left, right, flags);
  case BO_Sub:
    return isFloat ? b.createOrFold<arith::SubFOp>(left, right)
                   : b.createOrFold<arith::SubIOp>(left, right, flags);
  case BO_Mul:
    return isFloat ? b.createOrFold<arith::MulFOp>(left, right)
                   : b.createOrFold<arith::MulIOp>(left, right, flags);
  case BO_Div:
    if (isFloat)
      return b.createOrFold<arith::DivFOp>(left, right);
    return hasSign ? b.createOrFold<arith::DivSIOp>(left, right)
                   : b.createOrFold<arith::DivUIOp>(left, right);
  case BO_Rem:
    return hasSign ? b.createOrFold<arith::RemSIOp>(left, right)
                   : b.createOrFold<arith::RemUIOp>(left, right);
  case BO_Shl:
    return b.createOrFold<arith::ShLIOp>(left, right);
  case BO_Shr:
    return hasSign ? b.createOrFold<arith::ShRSIOp>(left, right)
                   : b.createOrFold<arith::ShRUIOp>(left, right);
  case BO_And:
    return b.createOrFold<arith::AndIOp>(left, right);
  case BO_Or:
    return b.createOrFold<arith::OrIOp>(left, right);
  case BO_Xor:
    return b.createOrFold<arith::XOrIOp>(left, right);
  default:
    llvm_unreachable("not an arithmetic operator");
  }
}

Value Importer::compare(BinaryOperatorKind kind, Value left, Value right,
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
    return b.createOrFold<arith::CmpFOp>(predicates.onFloats, left, right);
  return b.createOrFold<arith::CmpIOp>(
      isSigned ? predicates.onSigned : predicates.onUnsigned, left, right);
}

static const BinaryOperator *asHalfArithmetic(const Expr *expression) {
  const auto *binary = dyn_cast<BinaryOperator>(expression->IgnoreParens());
  return binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp())
             ? binary
             : nullptr;
}

Value Importer::evaluateInFloat(const Expr *expression) {
  QualType half = expression->getType();
  if (const auto *unary = dyn_cast<UnaryOperator>(expression->IgnoreParens());
      unary && unary->getOpcode() == UO_Minus)
    return b.createOrFold<arith::NegFOp>(evaluateInFloat(unary->getSubExpr()));
  const BinaryOperator *binary = asHalfArithmetic(expression);
  if (!binary)
    return convert(scalar(expression), half, ast.FloatTy);
  Value left = evaluateInFloat(binary->getLHS());
  Value right = evaluateInFloat(binary->getRHS());
  Value result = arithmetic(binary->getOpcode(), left, right, ast.FloatTy);
  if (half.UseExcessPrecision(ast))
    return result;
  return convert(convert(result, ast.FloatTy, half), half, ast.FloatTy);
}

} // namespace stencil::frontend
