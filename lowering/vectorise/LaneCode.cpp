#include "lowering/vectorise/LaneCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace stencil;
using csl::Builtin;
using csl::Half;

bool LaneOperand::isWide() const {
  return half == Half::None &&
         csl::widthOf(scalar ? scalar.getType() : view.elementType()) == 32;
}

LaneOperand LaneCode::floats() {
  return allocateLanes(builder, loc, dimensions, builder.getF32Type());
}

LaneOperand LaneCode::words() {
  return allocateLanes(builder, loc, dimensions, builder.getI16Type());
}

Value LaneCode::number(double value) {
  return arith::ConstantOp::create(builder, loc,
                                   builder.getF32FloatAttr(float(value)));
}

Value LaneCode::word(int bits) {
  return arith::ConstantOp::create(builder, loc,
                                   builder.getI16IntegerAttr(int16_t(bits)));
}

LaneOperand LaneCode::halfOf(Operand operand, Half half) {
  if (!operand.scalar)
    return operand.isWide() ? LaneOperand(operand.view, half) : operand;
  Value bits = operand.scalar;
  Type type = builder.getIntegerType(csl::widthOf(bits.getType()));
  if (isa<FloatType>(bits.getType()))
    bits = builder.createOrFold<arith::BitcastOp>(loc, type, bits);
  if (type.getIntOrFloatBitWidth() < 16)
    return builder.createOrFold<arith::ExtSIOp>(loc, builder.getI16Type(),
                                                bits);
  if (!operand.isWide())
    return bits;
  if (half == Half::High)
    bits = builder.createOrFold<arith::ShRSIOp>(
        loc, bits, arith::ConstantIntOp::create(builder, loc, type, 16));
  return builder.createOrFold<arith::TruncIOp>(loc, builder.getI16Type(), bits);
}

/// The axis with the smallest stride goes innermost, for the SIMD lanes.
static View arrangedLike(const View &guide, View view) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(guide.rank()));
  llvm::stable_sort(order, [&](int64_t a, int64_t b) {
    return std::abs(guide.strides[a]) > std::abs(guide.strides[b]);
  });
  applyPermutationToVector(view.sizes, order);
  applyPermutationToVector(view.strides, order);
  return view.collapsed();
}

static bool isScalar(const LaneOperand &operand) {
  return operand.scalar != nullptr;
}

void LaneCode::run(Builtin kind, Operand into, ArrayRef<LaneOperand> sources) {
  // CSL has no form with two scalars, nor one that subtracts from a word.
  if (sources.size() == 2 && sources[0].scalar &&
      (sources[1].scalar || kind == Builtin::sub16))
    return run(kind, into,
               {make(sources[0].isWide() ? Builtin::fmovs : Builtin::mov16,
                     sources[0]),
                sources[1]});
  SmallVector<Value> arguments;
  SmallVector<Half> halves;
  for (const LaneOperand &operand :
       llvm::concat<const LaneOperand>(ArrayRef(into), sources)) {
    arguments.push_back(
        operand.scalar
            ? operand.scalar
            : arrangedLike(into.view, operand.view).build(builder, loc));
    halves.push_back(operand.half);
  }
  csl::setHalves(csl::BuiltinOp::create(builder, loc, kind, arguments), halves);
}

LaneOperand LaneCode::make(Builtin kind, ArrayRef<LaneOperand> sources) {
  LaneOperand result =
      stringifyBuiltin(kind).ends_with("16") ? words() : floats();
  run(kind, result, sources);
  return result;
}

void LaneCode::bitwise(Builtin kind, Operand into, Operand left,
                       Operand right) {
  if (!into.isWide())
    return run(kind, into, {low(left), low(right)});
  auto isDense = [&](Operand operand) {
    return !isScalar(operand) && operand.isWide() &&
           arrangedLike(into.view, operand.view).strides.back() == 1;
  };
  auto both = [](Operand operand) {
    return LaneOperand(operand.view, Half::Both);
  };
  if (isDense(into) && isDense(left) && isDense(right))
    return run(kind, both(into), {both(left), both(right)});
  if (isDense(into) && isDense(left) && isScalar(right) && !right.isWide())
    return run(kind, both(into), {both(left), low(right)});
  run(kind, low(into), {low(left), low(right)});
  run(kind, high(into), {high(left), high(right)});
}

/// Two reads of one bank would halve the rate, which costs more than a copy.
LaneOperand LaneCode::square(Operand x) {
  LaneOperand result = make(Builtin::fmovs, x);
  update(Builtin::fmuls, result, x);
  return result;
}

Value LaneCode::fold(Builtin kind, Value start, Operand terms) {
  Value total = memref::AllocOp::create(builder, loc,
                                        MemRefType::get({}, start.getType()));
  memref::StoreOp::create(builder, loc, start, total);
  Value first = memref::LoadOp::create(builder, loc, total);
  csl::BuiltinOp::create(
      builder, loc, kind,
      ValueRange{total, first,
                 arrangedLike(terms.view, terms.view).build(builder, loc)});
  return memref::LoadOp::create(builder, loc, total);
}
