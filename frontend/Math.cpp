// The functions of <cmath>, and std::min, max and clamp.
#include "frontend/Importer.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace clang;

namespace stencil::frontend {

/// The op that a function of floats becomes; empty if there is none.
static StringRef operationOf(StringRef name) {
  static const llvm::StringMap<StringRef> operations = {
      {"abs", "math.absf"},          {"acos", "math.acos"},
      {"acosh", "math.acosh"},       {"asin", "math.asin"},
      {"asinh", "math.asinh"},       {"atan", "math.atan"},
      {"atan2", "math.atan2"},       {"atanh", "math.atanh"},
      {"cbrt", "math.cbrt"},         {"ceil", "math.ceil"},
      {"copysign", "math.copysign"}, {"cos", "math.cos"},
      {"cosh", "math.cosh"},         {"erf", "math.erf"},
      {"erfc", "math.erfc"},         {"exp", "math.exp"},
      {"exp2", "math.exp2"},         {"expm1", "math.expm1"},
      {"fabs", "math.absf"},         {"floor", "math.floor"},
      {"fma", "math.fma"},           {"fmax", "arith.maxnumf"},
      {"fmin", "arith.minnumf"},     {"fmod", "arith.remf"},
      {"log", "math.log"},           {"log10", "math.log10"},
      {"log1p", "math.log1p"},       {"log2", "math.log2"},
      {"pow", "math.powf"},          {"round", "math.round"},
      {"sin", "math.sin"},           {"sinh", "math.sinh"},
      {"sqrt", "math.sqrt"},         {"tan", "math.tan"},
      {"tanh", "math.tanh"},         {"trunc", "math.trunc"}};
  return operations.lookup(name);
}

Operand Importer::hypotenuse(ArrayRef<Value> sides, QualType type) {
  auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(b,
                                     b.getFloatAttr(convertType(type), value));
  };
  Value largest = number(0);
  for (Value side : sides)
    largest = arith::MaxNumFOp::create(b, largest,
                                       mlir::math::AbsFOp::create(b, side));
  // A power of two keeps the squares within the range of a float, exactly.
  Value scale =
      select(compare(BO_GT, largest, number(0x1p60), true), number(0x1p-70),
             select(compare(BO_LT, largest, number(0x1p-50), true),
                    number(0x1p100), number(1)))
          .scalar;
  Value sum;
  for (Value side : sides) {
    Value scaled = arithmetic(BO_Mul, side, scale, type);
    Value square = arithmetic(BO_Mul, scaled, scaled, type);
    sum = sum ? arithmetic(BO_Add, sum, square, type) : square;
  }
  // An infinite side prevails over a NaN.
  return select(
      compare(BO_EQ, largest, number(HUGE_VAL), true), largest,
      arithmetic(BO_Div, mlir::math::SqrtOp::create(b, sum), scale, type));
}

std::optional<Operand> Importer::callMath(const CallExpr *call,
                                          StringRef name) {
  QualType type = call->getType();
  if (call->getNumArgs() == 0 ||
      llvm::any_of(call->arguments(), [](const Expr *argument) {
        return shapeOf(argument->getType()) != Shape::Scalar;
      }))
    return std::nullopt;
  const Expr *first = call->getArg(0);

  if (type->isIntegerType() &&
      llvm::is_contained<StringRef>({"abs", "labs", "llabs"}, name))
    return b.createOrFold<mlir::math::AbsIOp>(
        convert(scalar(first), first->getType(), type));
  if (first->getType()->isFloatingType() &&
      llvm::is_contained<StringRef>(
          {"isnan", "isinf", "isinf_sign", "isfinite"}, name)) {
    Value value = scalar(first);
    Value infinity =
        arith::ConstantOp::create(b, b.getFloatAttr(value.getType(), HUGE_VAL));
    Value size = mlir::math::AbsFOp::create(b, value);
    Value test = name == "isnan" ? compare(BO_NE, value, value, true)
                                 : compare(name == "isfinite" ? BO_LT : BO_EQ,
                                           size, infinity, true);
    Value result = convert(test, ast.BoolTy, type);
    if (name != "isinf_sign")
      return result;
    return select(compare(BO_LT, value, zeroOf(first->getType()), true),
                  arithmetic(BO_Sub, zeroOf(type), result, type), result);
  }

  QualType real = first->getType();
  if (real->isFloatingType() && name.starts_with("signbit")) {
    Value one = convert(boolean(true), ast.BoolTy, real);
    Value sign = mlir::math::CopySignOp::create(b, one, scalar(first));
    return convert(compare(BO_LT, sign, zeroOf(real), true), ast.BoolTy, type);
  }

  // With an `l` or two in front, these give an integer.
  if (StringRef stem = name.ltrim('l').rtrim('f');
      real->isFloatingType() &&
      llvm::is_contained<StringRef>({"round", "rint", "nearbyint"}, stem)) {
    Value value = scalar(first);
    Value nearest = b.createOrFold<mlir::math::RoundOp>(value);
    if (stem == "round")
      return convert(nearest, real, type);
    // A tie goes to the even neighbour, for which CSL has no function.
    Value half =
        arith::ConstantOp::create(b, b.getFloatAttr(value.getType(), 0.5));
    Value even = b.createOrFold<mlir::math::RoundOp>(
        arithmetic(BO_Mul, value, half, real));
    even = arithmetic(BO_Add, even, even, real);
    Value gap =
        mlir::math::AbsFOp::create(b, arithmetic(BO_Sub, nearest, value, real));
    return convert(
        select(compare(BO_EQ, gap, half, true), even, nearest).scalar, real,
        type);
  }

  auto isKnown = [](StringRef stem) {
    return !operationOf(stem).empty() || stem == "hypot" || stem == "fdim";
  };
  if (!isKnown(name) && !name.consume_back("f"))
    name.consume_back("f16");
  if (!isKnown(name) || !type->isFloatingType() ||
      (name == "hypot" && type->isFloat16Type()))
    return std::nullopt;
  SmallVector<Value> operands;
  for (const Expr *argument : call->arguments())
    operands.push_back(convert(scalar(argument), argument->getType(), type));

  if (name == "fdim")
    return select(compare(BO_LE, operands[0], operands[1], true), zeroOf(type),
                  arithmetic(BO_Sub, operands[0], operands[1], type));
  if (name == "hypot")
    return hypotenuse(operands, type);
  if (llvm::APFloat power(0.0);
      name == "pow" &&
      mlir::matchPattern(operands[1], mlir::m_ConstantFloat(&power)) &&
      power.isExactlyValue(2.0))
    return arithmetic(BO_Mul, operands[0], operands[0], type);
  return static_cast<mlir::OpBuilder &>(b)
      .create(b.getLoc(), b.getStringAttr(operationOf(name)), operands,
              convertType(type))
      ->getResult(0);
}

Operand Importer::callMinMax(const CallExpr *call, StringRef name) {
  QualType type = call->getType();
  SmallVector<Value> values;
  size_t firstRead = reads.size();
  if (call->getNumArgs() == 1) {
    QualType listType = call->getArg(0)->getType();
    Address list = place(call->getArg(0));
    std::optional<int64_t> count = constantOf(countOf(list, listType));
    if (count.value_or(0) == 0)
      refuse("the length of this list is not known", "write it out in braces");
    for (int64_t i = 0; i < *count; ++i)
      values.push_back(
          load(advance(beginOf(list, listType), type, index(i)), type).scalar);
  } else {
    // These are references, so a later argument must not change an earlier.
    SmallVector<Address> copies;
    for (const Expr *argument : call->arguments()) {
      size_t ownRead = reads.size();
      Value value = scalar(argument);
      copies.push_back(isa<MaterializeTemporaryExpr>(argument)
                           ? temporary(type, argument, value)
                           : snapshot(type, argument, value, ownRead));
    }
    for (const Address &copy : copies)
      values.push_back(load(copy, type).scalar);
  }

  // The order of each comparison decides what a NaN or a signed zero gives.
  auto ifLess = [&](Value left, Value right, Value then, Value otherwise) {
    return select(compare(BO_LT, left, right, isSigned(type)), then, otherwise)
        .scalar;
  };
  Value result = values[0];
  if (name == "clamp") {
    result = ifLess(result, values[1], values[1], result);
    result = ifLess(values[2], result, values[2], result);
  } else {
    for (Value next : llvm::drop_begin(values))
      result = name == "min" ? ifLess(next, result, next, result)
                             : ifLess(result, next, next, result);
  }
  return call->isGLValue() ? Operand(snapshot(type, call, result, firstRead))
                           : result;
}

Value Importer::evaluateExtremeElement(const Expr *expression) {
  const Expr *iterator = nullptr;
  if (const auto *unary = dyn_cast<UnaryOperator>(expression);
      unary && unary->getOpcode() == UO_Deref)
    iterator = unary->getSubExpr();
  else if (const auto *star = dyn_cast<CXXOperatorCallExpr>(expression);
           star && star->getOperator() == OO_Star && star->getNumArgs() == 1)
    iterator = star->getArg(0);
  const auto *call = iterator ? dyn_cast<CallExpr>(bare(iterator)) : nullptr;
  StringRef name = call ? libraryName(call->getDirectCallee()) : "";
  QualType type = expression->getType();
  if ((name != "max_element" && name != "min_element") ||
      call->getNumArgs() != 2 || shapeOf(call->getType()) != Shape::Pointer ||
      shapeOf(type) != Shape::Scalar || runsOwnCode(call->getDirectCallee()))
    return {};

  Address first = inBuffer(pointer(call->getArg(0)));
  Value count = countBetween(first, pointer(call->getArg(1)), type);
  Value best = allocate(mlir::MemRefType::get({}, convertType(type)),
                        b.getBlock(), name);
  storeSlot(load(first, type).scalar, best);
  forEachElement(first, type, count, [&](ArrayRef<Address> each) {
    Value next = load(each[0], type).scalar, old = loadSlot(best);
    Value isBetter = compare(name == "max_element" ? BO_GT : BO_LT, next, old,
                             isSigned(type));
    storeSlot(select(isBetter, next, old).scalar, best);
  });
  return loadSlot(best);
}

} // namespace stencil::frontend
