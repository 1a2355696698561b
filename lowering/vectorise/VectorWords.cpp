// The parts of a payload that run on 16-bit words: conditions, choices, and
// integers that are small or of which only the low bits matter.
#include "lowering/analysis/Interval.h"
#include "lowering/model/VectorForms.h"
#include "lowering/vectorise/Masks.h"
#include "lowering/vectorise/VectorWriter.h"
#include "lowering/vectorise/WideIntegers.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stencil;
using enum csl::Builtin;
using Form = Payload::Form;

LaneOperand VectorWriter::laneOperandOf(Value value) {
  if (payload.varies(value))
    return lanesOf(value);
  return scalars.lookupOrDefault(value);
}

/// The low 16 bits of `value`. In memory, true is 1, and the bits above a byte
/// may hold anything.
LaneOperand VectorWriter::wordOf(Value value, LaneCode &code, bool isSigned) {
  LaneOperand word = code.low(laneOperandOf(value));
  unsigned width = value.getType().getIntOrFloatBitWidth();
  bool isExtended = word.scalar || payload.isMask(value);
  if (width >= 16 || (isSigned && isExtended))
    return word;
  if (!isSigned && word.scalar)
    return builder.createOrFold<arith::AndIOp>(code.loc, word.scalar,
                                               code.word((1 << width) - 1));
  if (!isSigned)
    return code.make(and16, {word, code.word((1 << width) - 1)});
  word = code.make(sll16, {word, code.word(int(16 - width))});
  code.update(sar16, word, code.word(int(16 - width)));
  return word;
}

LaneOperand VectorWriter::bitsOf(Value value, Type type, LaneCode &code) {
  if (value.getType().isInteger(1))
    return wordOf(value, code);
  LaneOperand bits = laneOperandOf(value);
  if (csl::widthOf(type) < 32)
    return code.low(bits);
  if (bits.isWide())
    return bits;
  LaneOperand wide = newTemporary(type, code.loc).view;
  widen(bits, wide, code);
  return wide;
}

void VectorWriter::widen(const LaneOperand &word, const LaneOperand &wide,
                         LaneCode &code) {
  code.run(mov16, code.low(wide), word);
  code.run(sar16, code.high(wide), {word, code.word(15)});
}

void VectorWriter::compareInto(arith::CmpIPredicate predicate, Value left,
                               Value right, const LaneOperand &mask,
                               LaneCode &code) {
  auto isNatural = [](Value value) {
    return value.getType().getIntOrFloatBitWidth() < 16 ||
           Interval{0, INT16_MAX}.contains(intervalOf(linearFormOf(value)));
  };
  if (bool differ = predicate == arith::CmpIPredicate::ne;
      (differ || predicate == arith::CmpIPredicate::eq) && isNatural(left) &&
      isNatural(right)) {
    LaneOperand first = wordOf(left, code, /*isSigned=*/false);
    return matchNaturals(code, first, wordOf(right, code, /*isSigned=*/false),
                         differ, mask);
  }
  bool areWords = fitsWord(left) && fitsWord(right);
  auto operand = [&](Value value) {
    return areWords ? wordOf(value, code)
                    : bitsOf(value, value.getType(), code);
  };
  LaneOperand first = operand(left), second = operand(right);
  compareIntegers(code, predicate, first, second,
                  areWords && differByWord(left, right), mask);
}

static bool isZeroBits(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

/// Only bits are moved, so nothing leaks from the arm that is not chosen.
void VectorWriter::blend(const LaneOperand &mask,
                         function_ref<LaneOperand()> inverse, Value yes,
                         Value no, const Target &target, LaneCode &code) {
  Type type = target.view.elementType();
  LaneOperand result = target.view;
  // In place, a 16-bit operation starts sooner, so one arm is built there.
  auto isBuiltHere = [&](Value arm) {
    return isa<FloatType>(type) && isPending(arm, Form::Vector) &&
           arm.hasOneUse();
  };
  bool swaps = !isZeroBits(no) &&
               (isZeroBits(yes) || (isBuiltHere(no) && !isBuiltHere(yes)));
  if (swaps)
    std::swap(yes, no);
  LaneOperand chosen = swaps ? inverse() : mask;
  bool isFree = !readsTarget(no, target) && target.view.strides.back() == 1;
  if (isZeroBits(no)) {
    if (!isFree || !isBuiltHere(yes))
      return code.bitwise(and16, result, bitsOf(yes, type, code), chosen);
    computeInto(yes, target);
    return code.bitwise(and16, result, result, chosen);
  }
  LaneOperand other = bitsOf(no, type, code);
  Target work = isFree ? target : newTemporary(type, code.loc);
  LaneOperand change = work.view;
  if (isBuiltHere(yes)) {
    computeInto(yes, work);
    code.bitwise(xor16, change, change, other);
  } else {
    code.bitwise(xor16, change, bitsOf(yes, type, code), other);
  }
  code.bitwise(and16, change, change, chosen);
  code.bitwise(xor16, result, change, other);
}

/// The mask of `condition`, or of its opposite. Its choices share it.
LaneOperand VectorWriter::maskOf(Value condition, bool truth, LaneCode &code) {
  if (!payload.varies(condition) && truth)
    return wordOf(condition, code);
  auto known = masks.find({condition, truth});
  if (known != masks.end())
    return known->second;
  LaneOperand mask =
      truth ? wordOf(condition, code)
            : code.make(xor16, {maskOf(condition, true, code), code.word(-1)});
  return masks.insert({{condition, truth}, mask}).first->second;
}

void VectorWriter::computeChoice(arith::SelectOp select, const Target &target) {
  Value condition = select.getCondition();
  LaneCode code = codeAt(select.getLoc());
  if (payload.varies(condition) || !isa<FloatType>(select.getType()))
    return blend(
        maskOf(condition, true, code),
        [&] { return maskOf(condition, false, code); }, select.getTrueValue(),
        select.getFalseValue(), target, code);
  branch(
      scalars.lookupOrDefault(condition), code.loc,
      [&] { computeInto(select.getTrueValue(), target); },
      [&] { computeInto(select.getFalseValue(), target); });
}

void VectorWriter::copySign(Operation *inner, const Target &target) {
  LaneCode code = codeAt(inner->getLoc());
  LaneOperand size = laneOperandOf(inner->getOperand(0));
  LaneOperand sign =
      code.make(and16, {code.high(laneOperandOf(inner->getOperand(1))),
                        code.word(0x8000)});
  LaneOperand result = target.view;
  code.run(fabss, result, size);
  code.update(or16, code.high(result), sign);
}

/// An integer of 32 bits is the sum of two floats that are exact.
void VectorWriter::convertToFloat(Operation *inner, const Target &target) {
  LaneCode code = codeAt(inner->getLoc());
  Value source = inner->getOperand(0);
  if (fitsWord(source))
    return code.run(xp162fs, target.view,
                    wordOf(source, code, isa<arith::SIToFPOp>(inner)));
  LaneOperand bits = laneOperandOf(source);
  LaneOperand low =
      code.make(xp162fs, code.make(xor16, {code.low(bits), code.word(0x8000)}));
  code.update(fadds, low, code.number(0x8000));
  code.run(fmacs, target.view,
           {low, code.make(xp162fs, code.high(bits)), code.number(0x10000)});
}

void VectorWriter::computeWord(Operation *inner, const Target &target) {
  using namespace arith;
  LaneCode code = codeAt(inner->getLoc());
  LaneOperand result = target.view;
  Value first = inner->getOperand(0), last = inner->getOperands().back();
  Type type = target.view.elementType();
  auto combine = [&](csl::Builtin kind) {
    // A chain of these is built up in place, where each starts sooner.
    bool isInPlace = isPending(first, Form::Vector) && first.hasOneUse() &&
                     payload.laneTypeOf(first) == type &&
                     !readsTarget(last, target);
    if (isInPlace)
      computeInto(first, target);
    LaneOperand left = isInPlace ? result : bitsOf(first, type, code);
    LaneOperand right = bitsOf(last, type, code);
    if (result.isWide() && (kind == add16 || kind == sub16))
      return addWide(code, kind, left, right, result);
    code.bitwise(kind, result, left, right);
  };
  auto shift = [&](csl::Builtin kind, bool isSigned) {
    int count = int(*getConstantIntValue(last));
    if (result.isWide() || count >= 16 || (kind != sll16 && !shiftsWord(inner)))
      return shiftWide(code, kind, bitsOf(first, first.getType(), code), count,
                       result);
    LaneOperand word = wordOf(first, code, isSigned);
    code.run(kind, result, {word, code.low(laneOperandOf(last))});
  };
  auto keepIf = [&](CmpIPredicate predicate) {
    LaneOperand mask = code.words();
    compareInto(predicate, first, last, mask, code);
    blend(
        mask, [&] { return code.make(xor16, {mask, code.word(-1)}); }, first,
        last, target, code);
  };
  TypeSwitch<Operation *>(inner)
      .Case([&](AddIOp) { combine(add16); })
      .Case([&](SubIOp) { combine(sub16); })
      .Case([&](AndIOp) { combine(and16); })
      .Case([&](OrIOp) { combine(or16); })
      .Case([&](XOrIOp) { combine(xor16); })
      .Case([&](ShLIOp) { shift(sll16, false); })
      .Case([&](ShRSIOp) { shift(sar16, true); })
      .Case([&](ShRUIOp) { shift(slr16, false); })
      .Case([&](MinSIOp) { keepIf(CmpIPredicate::slt); })
      .Case([&](MaxSIOp) { keepIf(CmpIPredicate::sgt); })
      .Case([&](MulIOp) {
        if (result.isWide())
          return multiplyWide(code, bitsOf(first, type, code),
                              uint32_t(*getConstantIntValue(last)), result);
        LaneOperand word = code.low(laneOperandOf(first));
        LaneOperand sum = code.make(mov16, LaneOperand(code.word(0)));
        for (int bit = 0; bit < 16; ++bit)
          if (*getConstantIntValue(last) >> bit & 1)
            code.update(add16, sum, code.make(sll16, {word, code.word(bit)}));
        code.run(mov16, result, sum);
      })
      .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp>([&](auto) {
        int count = std::countr_zero(uint64_t(*getConstantIntValue(last)));
        bool isSigned = isa<DivSIOp, RemSIOp>(inner);
        bool isShort =
            isSigned && fitsWord(first) && !result.isWide() && count < 15;
        divideByPower(code,
                      isShort ? wordOf(first, code)
                              : bitsOf(first, first.getType(), code),
                      count, isSigned, isa<RemSIOp, RemUIOp>(inner), result);
      })
      .Case([&](CmpIOp test) {
        compareInto(test.getPredicate(), first, last, result, code);
      })
      .Case([&](CmpFOp test) {
        LaneOperand left = laneOperandOf(first);
        compareFloats(code, test.getPredicate(), left, laneOperandOf(last),
                      result);
      })
      .Case([&](ExtUIOp) {
        unsigned width = first.getType().getIntOrFloatBitWidth();
        code.run(and16, code.low(result),
                 {code.low(laneOperandOf(first)), code.word((1 << width) - 1)});
        if (result.isWide())
          code.run(mov16, code.high(result), LaneOperand(code.word(0)));
      })
      .Case([&](ExtSIOp) {
        if (result.isWide())
          return widen(wordOf(first, code), result, code);
        code.run(mov16, result, wordOf(first, code));
      })
      .Case([&](TruncIOp narrow) {
        LaneOperand word = code.low(laneOperandOf(first));
        if (!narrow.getType().isInteger(1))
          return code.run(mov16, result, word);
        code.run(sll16, result, {word, code.word(15)});
        code.update(sar16, result, code.word(15));
      });
}

/// Floats add small integers exactly.
void VectorWriter::writeCount(Operation *inner) {
  LaneCode code = codeAt(inner->getLoc());
  unsigned state =
      payload.accumulators().contains(inner->getOperand(0)) ? 0 : 1;
  Value start = scalars.lookup(inner->getOperand(state));
  LaneOperand terms =
      code.make(xp162fs, wordOf(inner->getOperand(1 - state), code));
  Value count =
      arith::FPToSIOp::create(builder, code.loc, start.getType(),
                              code.fold(fadds, code.number(0), terms));
  scalars.map(inner->getResult(0),
              arith::AddIOp::create(builder, code.loc, start, count));
}
