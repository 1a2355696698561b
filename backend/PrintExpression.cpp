// MLIR's integers have no sign; here they are signed, and are reinterpreted
// where an op is unsigned or may wrap.
#include "backend/Text.h"
#include "dialects/csl/Halves.h"
#include "dialects/csl/Routine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;
using namespace stencil;
using csl::widthOf;
using llvm::formatv;

// A global is named. Any other memref, such as a parameter, points at one.
std::string stencil::passedAs(Value value, const std::string &text) {
  return value.getDefiningOp<memref::GetGlobalOp>() ? "&" + text : text;
}

std::string stencil::dereferenceOf(Value variable) {
  return variable.getDefiningOp<memref::GetGlobalOp>() ? "" : ".*";
}

std::string stencil::typeNameOf(Type type) {
  if (auto array = dyn_cast<MemRefType>(type))
    return (array.getRank() ? "[*]" : "*") + typeNameOf(array.getElementType());
  if (type.isInteger(1))
    return "bool";
  if (type.isF64())
    return "u64";
  return formatv("{0}{1}", isa<FloatType>(type) ? "f" : "i", widthOf(type));
}

static std::string unsignedNameOf(Type type) {
  return formatv("u{0}", widthOf(type));
}

static Expression floatLiteralOf(FloatAttr number) {
  const APFloat value = number.getValue();
  std::string type = typeNameOf(number.getType());
  if (number.getType().isF64()) {
    // With the sign bit set, the number is too large for some of CSL's
    // literals. So print its complement.
    uint64_t bits = value.bitcastToAPInt().getZExtValue();
    return value.isNegative()
               ? Expression{formatv("~@as(u64, {0:x})", ~bits), true}
               : Expression{formatv("{0:x}", bits), false, true};
  }
  if (value.isNaN())
    return {"math.NaN_" + type};
  if (value.isInfinity())
    return {formatv("math.{0}_INF_{1}",
                    value.isNegative() ? "NEGATIVE" : "POSITIVE", type)};
  if (value.isNegZero())
    return {formatv("@bitcast({0}, @as({1}, {2:x}))", type,
                    unsignedNameOf(number.getType()),
                    value.bitcastToAPInt().getZExtValue())};

  // cslc reads a literal as a double first, which may round a second time.
  std::array<char, 32> digits{};
  float single = value.convertToFloat();
  std::to_chars(digits.begin(), digits.end(), single);
  double reread = 0;
  if (!llvm::to_float(digits.data(), reread) || float(reread) != single)
    std::to_chars(digits.begin(), digits.end(), double(single));
  std::string text = digits.data();
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  llvm::erase(text, '+');
  return {text, value.isNegative(), true};
}

Expression stencil::literalOf(Attribute value) {
  if (auto number = dyn_cast<FloatAttr>(value))
    return floatLiteralOf(number);
  auto integer = cast<IntegerAttr>(value);
  if (integer.getType().isInteger(1))
    return {integer.getValue().isOne() ? "true" : "false"};
  int64_t number = integer.getValue().getSExtValue();
  return {std::to_string(number), number < 0, true};
}

Expression stencil::callOf(csl::CallOp call, ArrayRef<Expression> arguments) {
  const csl::Routine &routine = call.getRoutine();
  StringRef module = routine.file();
  SmallVector<std::string> passed;
  for (auto [parameter, value, argument] :
       llvm::zip(routine.parameters, call.getArguments(), arguments))
    if (parameter.kind == csl::ValueKind::Heading)
      module = csl::kHeadingNames[*getConstantIntValue(value)];
    else
      passed.push_back(passedAs(value, argument.text));
  return {formatv("{0}{1}{2}.{3}({4})", routine.within,
                  routine.within.empty() ? "" : ".", module, routine.function(),
                  llvm::join(passed, ", "))};
}

namespace {
class Speller {
public:
  Speller(Operation *op, ArrayRef<Expression> operands)
      : op(op), operands(operands), result(op->getResult(0).getType()) {}
  std::optional<Expression> spell();

private:
  Type typeOf(unsigned i) const { return op->getOperand(i).getType(); }
  const std::string &text(unsigned i) const { return operands[i].text; }
  std::string term(unsigned i) const {
    return operands[i].isCompound ? "(" + text(i) + ")" : text(i);
  }
  /// Operand `i` with a type of its own, even if it is a literal.
  std::string typed(unsigned i) const {
    return operands[i].isLiteral ? as(typeNameOf(typeOf(i)), text(i)) : term(i);
  }
  std::string unsignedTerm(unsigned i) const;
  static std::string as(StringRef type, StringRef value) {
    return formatv("@as({0}, {1})", type, value);
  }
  Expression fromUnsigned(StringRef value) const {
    return {.text = formatv("@bitcast({0}, {1})", typeNameOf(result), value),
            .unsignedText = value.str()};
  }
  std::string shiftCount() const {
    return operands[1].isLiteral ? text(1) : as("u16", text(1));
  }

  Expression infix(StringRef sign) const;
  Expression unsignedInfix(StringRef sign) const;
  Expression mayWrap(StringRef sign) const;
  Expression logical(StringRef bitwise, StringRef boolean) const {
    return infix(result.isInteger(1) ? boolean : bitwise);
  }
  Expression extreme(StringRef sign, bool isUnsigned) const;
  Expression compare(arith::CmpIPredicate predicate) const;
  Expression compare(arith::CmpFPredicate predicate) const;
  Expression convert(bool fromUnsigned) const;
  Expression library(StringRef function) const;
  Expression descriptor(csl::DsdOp dsd) const;

  Operation *op;
  ArrayRef<Expression> operands;
  Type result;
};
} // namespace

std::string Speller::unsignedTerm(unsigned i) const {
  APInt constant;
  if (typeOf(i).isInteger(1))
    return as("u16", text(i));
  if (matchPattern(op->getOperand(i), m_ConstantInt(&constant)))
    return as(unsignedNameOf(typeOf(i)),
              std::to_string(
                  constant.zextOrTrunc(widthOf(typeOf(i))).getZExtValue()));
  if (!operands[i].unsignedText.empty())
    return "(" + operands[i].unsignedText + ")";
  return formatv("@bitcast({0}, {1})", unsignedNameOf(typeOf(i)), text(i));
}

Expression Speller::infix(StringRef sign) const {
  return {formatv("{0} {1} {2}", operands[1].isLiteral ? typed(0) : term(0),
                  sign, term(1)),
          true};
}

Expression Speller::unsignedInfix(StringRef sign) const {
  return fromUnsigned(
      formatv("{0} {1} {2}", unsignedTerm(0), sign, unsignedTerm(1)).str());
}

Expression Speller::mayWrap(StringRef sign) const {
  if (result.isInteger(1))
    return infix(sign == "*" ? "and" : "!=");
  bool isExact =
      result.isIndex() ||
      cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap();
  return isExact ? infix(sign) : unsignedInfix(sign);
}

Expression Speller::extreme(StringRef sign, bool isUnsigned) const {
  return {formatv("if ({0} {1} {2}) {3} else {4}",
                  isUnsigned ? unsignedTerm(0) : term(0), sign,
                  isUnsigned ? unsignedTerm(1) : term(1), typed(0), typed(1)),
          true};
}

Expression Speller::compare(arith::CmpIPredicate predicate) const {
  static constexpr StringLiteral kSigns[] = {"==", "!=", "<",  "<=", ">",
                                             ">=", "<",  "<=", ">",  ">="};
  StringRef sign = kSigns[unsigned(predicate)];
  bool isSigned = predicate < arith::CmpIPredicate::ult;
  if (predicate <= arith::CmpIPredicate::ne ||
      (isSigned && !typeOf(0).isInteger(1)))
    return infix(sign);
  // As a signed number, a true i1 is -1.
  return {formatv("{0} {1} {2}", unsignedTerm(isSigned), sign,
                  unsignedTerm(!isSigned)),
          true};
}

Expression Speller::compare(arith::CmpFPredicate predicate) const {
  // In the order of the predicates.
  static constexpr const char *kForms[] = {"false",
                                           "{0} == {1}",
                                           "{0} > {1}",
                                           "{0} >= {1}",
                                           "{0} < {1}",
                                           "{0} <= {1}",
                                           "({0} < {1}) or ({0} > {1})",
                                           "({0} == {0}) and ({1} == {1})",
                                           "!(({0} < {1}) or ({0} > {1}))",
                                           "!({0} <= {1})",
                                           "!({0} < {1})",
                                           "!({0} >= {1})",
                                           "!({0} > {1})",
                                           "!({0} == {1})",
                                           "!(({0} == {0}) and ({1} == {1}))",
                                           "true"};
  // One comparison finds a NaN.
  if (op->getOperand(0) == op->getOperand(1) &&
      predicate == arith::CmpFPredicate::UNO)
    predicate = arith::CmpFPredicate::UNE;
  return {formatv(/*Validate=*/false, kForms[unsigned(predicate)], term(0),
                  term(1)),
          true};
}

Expression Speller::convert(bool isUnsigned) const {
  Type from = typeOf(0);
  std::string to = typeNameOf(result);
  if (typeNameOf(from) == to)
    return operands[0];
  if (result.isInteger(1) && !isa<FloatType>(from))
    return {formatv("({0} & 1) != 0", term(0)), true};
  if (from.isInteger(1))
    return {formatv("if ({0}) {1} else {2}", text(0),
                    as(to, isUnsigned ? "1" : "-1"), as(to, "0")),
            true};
  return {as(to, isUnsigned ? unsignedTerm(0) : text(0))};
}

Expression Speller::library(StringRef function) const {
  auto arguments =
      llvm::map_range(llvm::seq(op->getNumOperands()), [&](unsigned i) {
        return operands[i].isLiteral ? typed(i) : text(i);
      });
  return {formatv("math.{0}({1})", function, llvm::join(arguments, ", "))};
}

Expression Speller::descriptor(csl::DsdOp dsd) const {
  auto narrowed = [&](unsigned i, StringRef type) {
    return operands[i].isLiteral ? text(i) : as(type, text(i));
  };
  std::string fields = ".base_address = &" + text(0);
  if (text(1) != "0")
    fields += ", .offset = " + narrowed(1, "i16");
  ArrayRef<int64_t> strides = dsd.getStrides();
  if (dsd.isMem1d()) {
    fields += ", .extent = " + narrowed(2, "u16");
    if (strides[0] != 1)
      fields += formatv(", .stride = {0}", strides[0]);
    return {formatv("@get_dsd(mem1d_dsd, .{{ {0} })", fields)};
  }

  // Strides go innermost first, and each is the jump from the last element of
  // the dimensions inside it.
  SmallVector<std::string> extents, jumps;
  int64_t fixed = 0;
  std::string variable;
  for (unsigned dim = strides.size(); dim-- > 0;) {
    extents.insert(extents.begin(), narrowed(2 + dim, "u16"));
    std::string jump = std::to_string(strides[dim] - fixed);
    jumps.push_back(variable.empty() ? jump : as("i16", jump + variable));
    APInt extent;
    if (matchPattern(dsd.getExtents()[dim], m_ConstantInt(&extent)))
      fixed += (extent.getSExtValue() - 1) * strides[dim];
    else if (strides[dim])
      variable += formatv(" - ({0} - 1) * ({1})", term(2 + dim), strides[dim]);
  }
  return {formatv("@get_dsd(mem4d_dsd, .{{ {0}, .extent = .{{ {1} }, "
                  ".stride = .{{ {2} } })",
                  fields, llvm::join(extents, ", "), llvm::join(jumps, ", "))};
}

std::optional<Expression> Speller::spell() {
  using namespace arith;
  using Result = std::optional<Expression>;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](ConstantOp constant) { return literalOf(constant.getValue()); })
      .Case([&](func::ConstantOp function) {
        return Expression{("&" + function.getValue()).str()};
      })
      .Case([&](memref::GetGlobalOp global) {
        return Expression{global.getName().str()};
      })
      .Case([&](memref::LoadOp) {
        return Expression{operands.size() == 1
                              ? text(0) + dereferenceOf(op->getOperand(0))
                              : text(0) + "[" + text(1) + "]"};
      })
      .Case([&](csl::ClipOp clip) {
        return Expression{
            formatv("comptime comms.points_before({0}, class_{1}, {2})",
                    clip.getCoordinate(), clip.getDim() ? "y" : "x",
                    clip.getTile()),
            true};
      })
      .Case([&](csl::CoordinateOp which) {
        return Expression{as("i32", which.getDim()
                                        ? "coordinates.get_y_coord()"
                                        : "coordinates.get_x_coord()")};
      })
      .Case([&](csl::DsdOp dsd) {
        Expression low = descriptor(dsd);
        return csl::firstHalfOf(dsd) == 1
                   ? Expression{"@increment_dsd_offset(" + low.text +
                                ", 1, u16)"}
                   : low;
      })
      .Case([&](csl::DsrOp dsr) {
        return Expression{formatv("comptime @get_dsr(dsr_{0}, {1})",
                                  dsr.getFile(), dsr.getId())};
      })
      .Case([&](csl::CallOp call) { return callOf(call, operands); })
      .Case([&](AddFOp) { return infix("+"); })
      .Case([&](SubFOp) { return infix("-"); })
      .Case([&](MulFOp) { return infix("*"); })
      .Case<DivFOp, DivSIOp>([&](auto) { return infix("/"); })
      .Case([&](NegFOp) { return Expression{"-" + typed(0), true}; })
      .Case([&](AddIOp) { return mayWrap("+"); })
      .Case([&](SubIOp) { return mayWrap("-"); })
      .Case([&](MulIOp) { return mayWrap("*"); })
      .Case([&](RemSIOp) { return infix("%"); })
      .Case([&](DivUIOp) { return unsignedInfix("/"); })
      .Case([&](RemUIOp) { return unsignedInfix("%"); })
      .Case([&](AndIOp) { return logical("&", "and"); })
      .Case([&](OrIOp) { return logical("|", "or"); })
      .Case([&](XOrIOp) {
        return text(1) == "true" ? Expression{"!" + term(0), true}
                                 : logical("^", "!=");
      })
      .Case([&](ShLIOp) {
        return fromUnsigned(unsignedTerm(0) + " << " + shiftCount());
      })
      .Case([&](ShRUIOp) {
        return fromUnsigned(unsignedTerm(0) + " >> " + shiftCount());
      })
      .Case([&](ShRSIOp) {
        return Expression{typed(0) + " >> " + shiftCount(), true};
      })
      .Case([&](MinSIOp) { return extreme("<", false); })
      .Case([&](MaxSIOp) { return extreme(">", false); })
      .Case([&](MinUIOp) { return extreme("<", true); })
      .Case([&](MaxUIOp) { return extreme(">", true); })
      .Case<CmpIOp, CmpFOp>(
          [&](auto test) { return compare(test.getPredicate()); })
      .Case([&](SelectOp) {
        return Expression{
            formatv("if ({0}) {1} else {2}", text(0), typed(1), typed(2)),
            true};
      })
      .Case<ExtSIOp, TruncIOp, IndexCastOp, SIToFPOp, FPToSIOp, ExtFOp,
            TruncFOp>([&](auto) { return convert(false); })
      .Case<ExtUIOp, IndexCastUIOp, UIToFPOp>(
          [&](auto) { return convert(true); })
      .Case([&](FPToUIOp) {
        return result.isInteger(1)
                   ? convert(false)
                   : fromUnsigned(as(unsignedNameOf(result), text(0)));
      })
      .Case([&](BitcastOp) {
        return Expression{
            formatv("@bitcast({0}, {1})", typeNameOf(result), typed(0))};
      })
      .Case<math::AbsFOp, math::AbsIOp>([&](auto) { return library("abs"); })
      .Case([&](math::RsqrtOp) { return library("invsqrt"); })
      .Case([&](math::PowFOp) { return library("pow"); })
      .Case([&](math::IsNaNOp) { return library("isNaN"); })
      .Case([&](math::IsInfOp) { return library("isInf"); })
      .Case([&](math::IsFiniteOp) { return library("isFinite"); })
      .Case<math::CeilOp, math::CosOp, math::ExpOp, math::FloorOp, math::LogOp,
            math::SinOp, math::SqrtOp, math::TanhOp>(
          [&](auto) { return library(op->getName().stripDialect()); })
      .Default(std::nullopt);
}

std::optional<Expression> stencil::expressionOf(Operation *op,
                                                ArrayRef<Expression> operands) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  return Speller(op, operands).spell();
}
