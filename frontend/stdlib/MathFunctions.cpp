#include "frontend/stdlib/MathFunctions.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/Containers.h"
#include "frontend/stdlib/StandardCode.h"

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

std::optional<Operand> MathFunctions::call(const CallExpr *call,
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
    return ir.createOrFold<mlir::math::AbsIOp>(
        ir.convert(expressions.scalar(first), first->getType(), type));
  if (first->getType()->isFloatingType() &&
      llvm::is_contained<StringRef>(
          {"isnan", "isinf", "isinf_sign", "isfinite"}, name)) {
    Value value = expressions.scalar(first);
    Value infinity = arith::ConstantOp::create(
        ir, ir.getFloatAttr(value.getType(), HUGE_VAL));
    Value size = mlir::math::AbsFOp::create(ir, value);
    Value test = name == "isnan"
                     ? ir.compare(BO_NE, value, value, true)
                     : ir.compare(name == "isfinite" ? BO_LT : BO_EQ, size,
                                  infinity, true);
    Value result = ir.convert(test, ast.BoolTy, type);
    if (name != "isinf_sign")
      return result;
    return ir.select(
        ir.compare(BO_LT, value, ir.zeroOf(first->getType()), true),
        ir.arithmetic(BO_Sub, ir.zeroOf(type), result, type), result);
  }

  QualType real = first->getType();
  if (real->isFloatingType() && name.starts_with("signbit")) {
    Value one = ir.convert(ir.boolean(true), ast.BoolTy, real);
    Value sign =
        mlir::math::CopySignOp::create(ir, one, expressions.scalar(first));
    return ir.convert(ir.compare(BO_LT, sign, ir.zeroOf(real), true),
                      ast.BoolTy, type);
  }

  // With an `l` or two in front, these give an integer.
  if (StringRef stem = name.ltrim('l').rtrim('f');
      real->isFloatingType() &&
      llvm::is_contained<StringRef>({"round", "rint", "nearbyint"}, stem)) {
    Value value = expressions.scalar(first);
    Value nearest = ir.createOrFold<mlir::math::RoundOp>(value);
    if (stem == "round")
      return ir.convert(nearest, real, type);
    // A tie goes to the even neighbour, for which CSL has no function.
    Value half =
        arith::ConstantOp::create(ir, ir.getFloatAttr(value.getType(), 0.5));
    Value even = ir.createOrFold<mlir::math::RoundOp>(
        ir.arithmetic(BO_Mul, value, half, real));
    even = ir.arithmetic(BO_Add, even, even, real);
    Value gap = mlir::math::AbsFOp::create(
        ir, ir.arithmetic(BO_Sub, nearest, value, real));
    return ir.convert(
        ir.select(ir.compare(BO_EQ, gap, half, true), even, nearest), real,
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
    operands.push_back(
        ir.convert(expressions.scalar(argument), argument->getType(), type));

  if (name == "fdim")
    return ir.select(ir.compare(BO_LE, operands[0], operands[1], true),
                     ir.zeroOf(type),
                     ir.arithmetic(BO_Sub, operands[0], operands[1], type));
  if (name == "hypot")
    return ir.hypotenuse(operands, type);
  if (llvm::APFloat power(0.0);
      name == "pow" &&
      mlir::matchPattern(operands[1], mlir::m_ConstantFloat(&power)) &&
      power.isExactlyValue(2.0))
    return ir.arithmetic(BO_Mul, operands[0], operands[0], type);
  return static_cast<mlir::OpBuilder &>(ir)
      .create(ir.getLoc(), ir.getStringAttr(operationOf(name)), operands,
              ir.convertType(type))
      ->getResult(0);
}

Operand MathFunctions::callMinMax(const CallExpr *call, StringRef name) {
  QualType type = call->getType();
  SmallVector<Value> values;
  Moment start = storage.now();
  if (call->getNumArgs() == 1) {
    QualType listType = call->getArg(0)->getType();
    Address list = expressions.place(call->getArg(0));
    std::optional<int64_t> count =
        constantOf(containers.countOf(list, listType));
    if (count.value_or(0) == 0)
      context.refuse("the length of this list is not known",
                     "write it out in braces");
    for (int64_t i = 0; i < *count; ++i)
      values.push_back(
          storage
              .load(pointers.advance(containers.beginOf(list, listType), type,
                                     ir.index(i)),
                    type)
              .scalar);
  } else {
    // These are references, so a later argument must not change an earlier.
    SmallVector<Address> copies;
    for (const Expr *argument : call->arguments()) {
      Moment ownStart = storage.now();
      Value value = expressions.scalar(argument);
      copies.push_back(isa<MaterializeTemporaryExpr>(argument)
                           ? storage.temporary(type, argument, value)
                           : storage.snapshot(type, argument, value, ownStart));
    }
    for (const Address &copy : copies)
      values.push_back(storage.load(copy, type).scalar);
  }

  // The order of each comparison decides what a NaN or a signed zero gives.
  auto ifLess = [&](Value left, Value right, Value then, Value otherwise) {
    return ir.select(ir.compare(BO_LT, left, right, isSigned(type)), then,
                     otherwise);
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
  return call->isGLValue()
             ? Operand(storage.snapshot(type, call, result, start))
             : result;
}

Value MathFunctions::evaluateExtremeElement(const Expr *expression) {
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

  Address first = tree.inBuffer(expressions.pointer(call->getArg(0)));
  Value count =
      pointers.countBetween(first, expressions.pointer(call->getArg(1)), type);
  Value best = ir.allocate(mlir::MemRefType::get({}, ir.convertType(type)),
                           ir.getBlock(), name);
  ir.storeSlot(storage.load(first, type).scalar, best);
  aggregates.forEachElement(first, type, count, [&](ArrayRef<Address> each) {
    Value next = storage.load(each[0], type).scalar, old = ir.loadSlot(best);
    Value isBetter = ir.compare(name == "max_element" ? BO_GT : BO_LT, next,
                                old, isSigned(type));
    ir.storeSlot(ir.select(isBetter, next, old), best);
  });
  return ir.loadSlot(best);
}

} // namespace stencil::frontend
