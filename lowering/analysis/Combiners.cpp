#include "lowering/analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stencil;

namespace {
struct Spelling {
  Combiner combiner;
  bool isFloat;
  StringLiteral op;
  double identity;
};
} // namespace

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Adding -0 changes nothing, not even the sign of a zero.
constexpr Spelling kSpellings[] = {
    {Combiner::Add, true, "arith.addf", -0.0},
    {Combiner::Add, false, "arith.addi", 0},
    {Combiner::MinSigned, false, "arith.minsi", INT32_MAX},
    {Combiner::MaxSigned, false, "arith.maxsi", INT32_MIN},
    {Combiner::MinUnsigned, false, "arith.minui", -1},
    {Combiner::MaxUnsigned, false, "arith.maxui", 0},
    {Combiner::MinFloat, true, "arith.minnumf", kInfinity},
    {Combiner::MaxFloat, true, "arith.maxnumf", -kInfinity},
    {Combiner::Or, false, "arith.ori", 0},
    {Combiner::And, false, "arith.andi", -1}};

static const Spelling &spellingOf(Combiner combiner, Type type) {
  return *llvm::find_if(kSpellings, [&](const Spelling &spelling) {
    return spelling.combiner == combiner &&
           spelling.isFloat == isa<FloatType>(type);
  });
}

Value stencil::buildIdentity(OpBuilder &builder, Location loc,
                             Combiner combiner, Type type) {
  const Spelling &spelling = spellingOf(combiner, type);
  TypedAttr identity =
      spelling.isFloat
          ? TypedAttr(builder.getFloatAttr(type, spelling.identity))
          : builder.getIntegerAttr(type, int64_t(spelling.identity));
  return arith::ConstantOp::create(builder, loc, identity);
}

Value stencil::buildCombination(OpBuilder &builder, Location loc,
                                Combiner combiner, Value accumulator,
                                Value contribution) {
  Type type = accumulator.getType();
  return builder
      .create(loc, builder.getStringAttr(spellingOf(combiner, type).op),
              {accumulator, contribution}, type)
      ->getResult(0);
}

std::optional<Combiner> stencil::combinerOf(Operation *op) {
  for (const Spelling &spelling : kSpellings)
    if (op->getName().getStringRef() == spelling.op)
      return spelling.combiner;
  return std::nullopt;
}
