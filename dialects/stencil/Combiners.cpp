#include "dialects/stencil/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;
using enum Combiner;
using enum Keeps;
using enum CombinerRule::Domain;
using enum CombinerRule::Identity;

// clang-format off
constexpr CombinerRule kRules[] = {
  // combiner   domain    op               inverse       identity  keeps    rounds noun
  {Add,         Floats,   "arith.addf",    "arith.subf", Zero,     Neither, true,  "sum"},
  {Add,         Signed,   "arith.addi",    "arith.subi", Zero,     Neither, false, "sum"},
  {MinSigned,   Signed,   "arith.minsi",   "",           Greatest, Smaller, false, "minimum"},
  {MaxSigned,   Signed,   "arith.maxsi",   "",           Least,    Larger,  false, "maximum"},
  {MinUnsigned, Unsigned, "arith.minui",   "",           AllOnes,  Smaller, false, "minimum"},
  {MaxUnsigned, Unsigned, "arith.maxui",   "",           Zero,     Larger,  false, "maximum"},
  {MinFloat,    Floats,   "arith.minnumf", "",           Greatest, Smaller, false, "minimum"},
  {MaxFloat,    Floats,   "arith.maxnumf", "",           Least,    Larger,  false, "maximum"},
  {Or,          Signed,   "arith.ori",     "",           Zero,     Neither, false, "logical or"},
  {And,         Signed,   "arith.andi",    "",           AllOnes,  Neither, false, "logical and"}};
// clang-format on

static const CombinerRule *
findRule(function_ref<bool(const CombinerRule &)> isWanted) {
  const CombinerRule *rule = llvm::find_if(kRules, isWanted);
  return rule == std::end(kRules) ? nullptr : rule;
}

const CombinerRule *stencil::ruleOf(Combiner combiner, Type type) {
  return findRule([&](const CombinerRule &rule) {
    return rule.combiner == combiner &&
           (rule.domain == Floats ? isa<FloatType>(type) : type.isIntOrIndex());
  });
}

const CombinerRule *stencil::ruleOf(Operation *op) {
  return findRule([&](const CombinerRule &rule) {
    return rule.op == op->getName().getStringRef();
  });
}

const CombinerRule *stencil::ruleInvertedBy(Operation *op) {
  return findRule([&](const CombinerRule &rule) {
    return rule.inverseOp == op->getName().getStringRef();
  });
}

Combiner stencil::extremeOf(Keeps keeps, CombinerRule::Domain domain) {
  return findRule([&](const CombinerRule &rule) {
           return rule.keeps == keeps && rule.domain == domain;
         })
      ->combiner;
}

std::optional<Combiner> stencil::combinerOf(Operation *op) {
  const CombinerRule *rule = ruleOf(op);
  return rule ? std::optional(rule->combiner) : std::nullopt;
}

TypedAttr stencil::identityOf(Combiner combiner, Type type) {
  CombinerRule::Identity identity = ruleOf(combiner, type)->identity;
  if (auto floats = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = floats.getFloatSemantics();
    // Adding -0 changes nothing, not even the sign of a zero.
    return FloatAttr::get(
        type, identity == Zero ? APFloat::getZero(format, /*Negative=*/true)
                               : APFloat::getInf(format, identity == Least));
  }
  // An index holds no more than 32 bits do.
  unsigned width = type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
  APInt value = identity == Zero      ? APInt::getZero(width)
                : identity == AllOnes ? APInt::getAllOnes(width)
                : identity == Least   ? APInt::getSignedMinValue(width)
                                      : APInt::getSignedMaxValue(width);
  if (type.isIndex())
    value = value.sext(IndexType::kInternalStorageBitWidth);
  return IntegerAttr::get(type, value);
}

Value stencil::buildIdentity(OpBuilder &builder, Location loc,
                             Combiner combiner, Type type) {
  return arith::ConstantOp::create(builder, loc, identityOf(combiner, type));
}

Value stencil::buildCombination(OpBuilder &builder, Location loc,
                                Combiner combiner, Value accumulator,
                                Value contribution) {
  Type type = accumulator.getType();
  return builder
      .create(loc, builder.getStringAttr(ruleOf(combiner, type)->op),
              {accumulator, contribution}, type)
      ->getResult(0);
}
