// The polynomials are minimax fits of the relative error. Every product that
// must be exact is so whether or not @fmacs is fused.
#include "lowering/vectorise/VectorFunctions.h"

#include "lowering/model/VectorForms.h"
#include "lowering/vectorise/Masks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <bit>
#include <numbers>

using namespace mlir;
using namespace stencil;
using enum csl::Builtin;
using Operand = LaneCode::Operand;

/// One step of the exponent, in the high half of a float.
constexpr int kExponentShift = 7, kBinade = 1 << kExponentShift;
/// Adding this rounds to an integer, which the low half then holds.
constexpr double kRounder = 0x1.8p23;
/// The first has so few digits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e4p-1, kLn2Low = std::numbers::ln2 - kLn2High;

/// The high half of 2^exponent.
constexpr int highOfPower(int exponent) { return (127 + exponent) * kBinade; }
constexpr int kInfinite = highOfPower(128), kLeastNormal = highOfPower(-126);

/// Whether the high half of any lane is `limit` or more. None may be a NaN.
static Value anyReaches(LaneCode &code, Operand lanes, int limit) {
  Value most = code.fold(fmaxs, code.number(0), lanes);
  return model::markRare(arith::CmpFOp::create(
      code.builder, code.loc, arith::CmpFPredicate::OGE, most,
      code.number(std::bit_cast<float>(uint32_t(limit) << 16))));
}

/// Whether the high half of any `x`, with its sign bit, is outside
/// [`first`, `end`).
static Value anyOutside(LaneCode &code, Operand x, int first, int end) {
  LaneOperand probe = code.floats(), bits = code.high(probe);
  if (first)
    code.run(add16, bits, {code.high(x), code.word(-first)});
  code.run(slr16, bits, {first ? bits : code.high(x), code.word(2)});
  return anyReaches(code, probe, (end - first) >> 2);
}

/// The same for magnitudes, over an even number of binades.
static Value anySizeOutside(LaneCode &code, Operand x, int first, int end) {
  assert((end - first) % (2 * kBinade) == 0);
  LaneOperand probe = code.floats(), bits = code.high(probe);
  if (first)
    code.run(add16, bits, {code.high(x), code.word(-first)});
  code.run(and16, bits, {first ? bits : code.high(x), code.word(0x7f00)});
  return anyReaches(code, probe, end - first);
}

/// The polynomial, divided by its last coefficient. That saves a product.
static LaneOperand monic(LaneCode &code, Operand x, ArrayRef<double> terms) {
  double last = terms.consume_back();
  LaneOperand sum =
      code.make(fadds, {x, code.number(terms.consume_back() / last)});
  for (double term : llvm::reverse(terms)) {
    code.update(fmuls, sum, x);
    code.update(fadds, sum, code.number(term / last));
  }
  return sum;
}

/// x + x^3 P(x^2), in place of `x`.
static void oddSeries(LaneCode &code, Operand x, ArrayRef<double> terms) {
  LaneOperand square = code.square(x), rest = monic(code, square, terms);
  code.update(fmuls, rest, square);
  code.update(fmuls, rest, x);
  code.run(fmacs, x, {x, rest, code.number(terms.back())});
}

static LaneOperand inverted(LaneCode &code, Operand x) {
  LaneOperand bits = code.floats();
  code.bitwise(xor16, bits, x, code.word(-1));
  return bits;
}

/// Subtracting the bits of x from a constant gives 0.707 / x within 1.7%, which
/// is closer than it can come to 1 / x. The first of two steps of Newton's
/// method mends the scale.
static void reciprocal(LaneCode &code, Operand x, Operand result) {
  LaneOperand guess = inverted(code, x);
  code.update(add16, code.high(guess), code.word(0x7eb2));
  LaneOperand step = code.make(fmuls, {x, guess});
  code.run(fsubs, step, {code.number(1.4143125), step});
  code.update(add16, code.high(step), code.word(kBinade));
  code.update(fmuls, guess, step);
  code.run(fmuls, step, {x, guess});
  code.run(fsubs, step, {code.number(2), step});
  code.run(fmuls, result, {guess, step});
}

GuardedFunction stencil::beginReciprocal(LaneCode &code, Operand x) {
  return {anySizeOutside(code, x, kLeastNormal, highOfPower(124)),
          [x](LaneCode &code, Operand result) { reciprocal(code, x, result); }};
}

/// `scale` times the root of x, or its inverse. A guess y from the halved
/// exponent leaves x y^2 near 0.8, whose inverse root is a polynomial.
static void root(LaneCode &code, Operand x, bool inverts, double scale,
                 Operand result) {
  constexpr double kCentre = 0.8046875, kAtCentre = 1.114772822;
  constexpr double kSlopes[] = {-0.6926725797, 0.6456021023, -0.6712860309,
                                0.7275224592};
  LaneOperand guess = inverted(code, x);
  code.update(slr16, code.high(guess), code.word(1));
  code.update(add16, code.high(guess), code.word(0xdf21));
  LaneOperand rough = code.make(fmuls, {x, guess});
  LaneOperand gap = code.make(fmuls, {rough, guess});
  code.update(fsubs, gap, code.number(kCentre));
  LaneOperand factor = monic(code, gap, kSlopes);
  code.update(fmuls, factor, gap);
  code.update(fmuls, factor, code.number(kSlopes[3] * scale));
  code.update(fadds, factor, code.number(kAtCentre * scale));
  code.run(fmuls, result, {inverts ? guess : rough, factor});
}

GuardedFunction stencil::beginInverseRoot(LaneCode &code, Operand x) {
  return {anyOutside(code, x, kLeastNormal, kInfinite),
          [x](LaneCode &code, Operand result) {
            root(code, x, /*inverts=*/true, 1, result);
          }};
}

/// Zeros and denormals are common ahead of a wave, so they stay in range.
static GuardedFunction beginRoot(LaneCode &code, Operand x) {
  LaneOperand normal = code.make(fmuls, {x, code.number(0x1p24)});
  return {anyOutside(code, normal, 0, kInfinite),
          [normal](LaneCode &code, Operand result) {
            root(code, normal, /*inverts=*/false, 0x1p-12, result);
          }};
}

constexpr int kLift = 24;

/// 2^n e^rest, where `rounded` is n + `lift` + kRounder. The lift keeps a
/// result that will be denormal from being so until the last product.
static void scaledExponential(LaneCode &code, Operand rest, Operand rounded,
                              int lift, Operand result) {
  constexpr double kTerms[] = {
      1, 0.9999997063, 0.499991477, 0.1666763776, 0.0418981811, 0.008290317075};
  LaneOperand sum = monic(code, rest, kTerms);
  code.update(sll16, code.low(rounded), code.word(kExponentShift));
  code.update(add16, code.high(sum), code.low(rounded));
  code.run(fmuls, result, {sum, code.number(std::ldexp(kTerms[5], -lift))});
}

/// For x from -104 to 64, which it overwrites.
static void exponential(LaneCode &code, Operand x, Operand result) {
  LaneOperand rounded = code.make(fmuls, {x, code.number(std::numbers::log2e)});
  code.update(fadds, rounded, code.number(kRounder + kLift));
  LaneOperand whole =
      code.make(fsubs, {rounded, code.number(kRounder + kLift)});
  for (double part : {kLn2High, kLn2Low})
    code.run(fmacs, x, {x, whole, code.number(-part)});
  scaledExponential(code, x, rounded, kLift, result);
}

static GuardedFunction beginExponential(LaneCode &code, Operand x) {
  LaneOperand headroom = code.make(fsubs, {code.number(64), x});
  return {anyOutside(code, headroom, 0, kInfinite),
          [x](LaneCode &code, Operand result) {
            // All that is less rounds to zero as well.
            exponential(code, code.make(fmaxs, {x, code.number(-104)}), result);
          }};
}

static GuardedFunction beginPowerOfTwo(LaneCode &code, Operand x) {
  LaneOperand headroom = code.make(fsubs, {code.number(92), x});
  return {anyOutside(code, headroom, 0, kInfinite),
          [x](LaneCode &code, Operand result) {
            LaneOperand rest = code.make(fmaxs, {x, code.number(-150)});
            Value rounder = code.number(kRounder + kLift);
            LaneOperand rounded = code.make(fadds, {rest, rounder});
            code.update(fsubs, rest, code.make(fsubs, {rounded, rounder}));
            code.update(fmuls, rest, code.number(std::numbers::ln2));
            scaledExponential(code, rest, rounded, kLift, result);
          }};
}

/// For x = 2^n m with m near 1: kBinade times n, and the logarithm of m.
static std::pair<LaneOperand, LaneOperand> splitLogarithm(LaneCode &code,
                                                          Operand x) {
  constexpr int kRootOfHalf = 0x3f35;
  constexpr double kTerms[] = {-0.4999999145, 0.3333395062,  -0.2500177497,
                               0.19962074,    -0.1656994994, 0.1491730595,
                               -0.1431184526, 0.08742778346};
  LaneOperand binades =
      code.make(add16, {code.high(x), code.word(-kRootOfHalf)});
  code.update(and16, binades, code.word(-kBinade));
  LaneOperand rest = code.make(fmovs, x);
  code.update(sub16, code.high(rest), binades);
  code.update(fsubs, rest, code.number(1));
  LaneOperand tail = monic(code, rest, kTerms);
  code.update(fmuls, tail, rest);
  code.update(fmuls, tail, rest);
  code.run(fmacs, rest, {rest, tail, code.number(kTerms[7])});
  return {code.make(xp162fs, binades), rest};
}

/// To the base whose natural logarithm is `unit`. `head` is about the logarithm
/// of 2, in so few digits that its product with an exponent is exact.
static GuardedFunction beginLogarithm(LaneCode &code, Operand x, double unit,
                                      double head) {
  return {anyOutside(code, x, kLeastNormal, kInfinite),
          [=](LaneCode &code, Operand result) {
            auto [whole, rest] = splitLogarithm(code, x);
            if (unit != 1)
              code.update(fmuls, rest, code.number(1 / unit));
            if (double tail = std::numbers::ln2 / unit - head; tail != 0)
              code.run(fmacs, rest, {rest, whole, code.number(tail / kBinade)});
            code.run(fmacs, result, {rest, whole, code.number(head / kBinade)});
          }};
}

/// A root times a few factors, for an exponent such as 1.5 or -0.5.
static std::optional<GuardedFunction> beginHalfPower(LaneCode &code, Operand x,
                                                     Operand y) {
  APFloat exponent(0.0F);
  if (!y.scalar || !matchPattern(y.scalar, m_ConstantFloat(&exponent)))
    return std::nullopt;
  std::optional<int> factors = model::factorsBesideRoot(exponent);
  if (!factors)
    return std::nullopt;
  if (*factors < 0)
    return beginInverseRoot(code, x);
  GuardedFunction root = beginRoot(code, x);
  if (*factors == 0)
    return root;
  return GuardedFunction{root.isUnusual, [=](LaneCode &code, Operand result) {
                           LaneOperand product = code.floats();
                           root.finish(code, product);
                           for (int more = *factors; more > 1; --more)
                             code.update(fmuls, product, x);
                           code.run(fmuls, result, {product, x});
                         }};
}

/// A mask of the lanes in which `x` is +0. A concentration often is.
static LaneOperand zerosOf(LaneCode &code, Operand x) {
  LaneOperand mask = code.words();
  Value zero = arith::ConstantIntOp::create(code.builder, code.loc, 0, 32);
  compareIntegers(code, arith::CmpIPredicate::eq, x, zero, false, mask);
  return mask;
}

/// Makes `x` 1 in the lanes of `zeros`, which then becomes its own opposite.
static void raiseZeros(LaneCode &code, Operand x, Operand zeros) {
  code.update(or16, code.high(x),
              code.make(and16, {zeros, code.word(highOfPower(0))}));
  code.update(xor16, zeros, code.word(-1));
}

/// The product of y and the exponent of x is formed exactly, in two parts, so
/// the error grows with y alone.
static GuardedFunction beginPositivePower(LaneCode &code, LaneOperand x,
                                          LaneOperand y) {
  for (LaneOperand *argument : {&x, &y})
    if (argument->scalar)
      *argument = code.make(fmovs, *argument);
  auto [whole, rest] = splitLogarithm(code, x);
  code.update(fmuls, whole, code.number(1.0 / kBinade));
  code.update(fmuls, rest, y);
  LaneOperand twos = code.make(fmuls, {whole, y});
  code.run(fmacs, twos, {twos, rest, code.number(std::numbers::log2e)});

  constexpr int kMostTwos = 0x42e0; // 112
  Value isUnusual = anyOutside(code, x, kLeastNormal, kInfinite);
  for (Value more : {anySizeOutside(code, y, 0, highOfPower(5)),
                     anyOutside(code, code.make(fabss, twos), 0, kMostTwos)})
    isUnusual = model::markRare(
        arith::OrIOp::create(code.builder, code.loc, isUnusual, more));
  return {isUnusual, [=](LaneCode &code, Operand result) {
            code.update(fadds, twos, code.number(kRounder));
            LaneOperand head = code.make(fmovs, y);
            code.run(mov16, code.low(head), LaneOperand(code.word(0)));
            LaneOperand tail = code.make(fsubs, {y, head});
            code.update(fmuls, head, whole);
            code.update(fmuls, tail, whole);
            code.run(fsubs, whole, {twos, code.number(kRounder)});
            code.update(fsubs, head, whole);
            code.update(fadds, head, tail);
            code.run(fmacs, rest, {rest, head, code.number(std::numbers::ln2)});
            scaledExponential(code, rest, twos, 0, result);
          }};
}

static GuardedFunction beginPower(LaneCode &code, Operand x, Operand y) {
  if (std::optional<GuardedFunction> simple = beginHalfPower(code, x, y))
    return *simple;
  APFloat exponent(0.0F);
  bool isConstant =
      y.scalar && matchPattern(y.scalar, m_ConstantFloat(&exponent));
  if (x.scalar || (isConstant && !(exponent > APFloat(0.0F))))
    return beginPositivePower(code, x, y);
  LaneOperand mask = zerosOf(code, x), base = code.make(fmovs, x);
  if (!isConstant) {
    LaneOperand isPositive = code.words();
    compareFloats(code, arith::CmpFPredicate::OGT, y, code.number(0),
                  isPositive);
    code.update(and16, mask, isPositive);
  }
  raiseZeros(code, base, mask);
  GuardedFunction power = beginPositivePower(code, base, y);
  return {power.isUnusual, [=](LaneCode &code, Operand result) {
            power.finish(code, result);
            code.bitwise(and16, result, result, mask);
          }};
}

/// Gives `size` the sign bit of `sign`, which it overwrites, on top of its own.
static void flipSigns(LaneCode &code, Operand size, Operand sign,
                      Operand result) {
  code.update(and16, sign, code.word(0x8000));
  code.update(xor16, code.high(size), sign);
  code.run(fmovs, result, size);
}

/// A third of the exponent is rounded, and what that leaves joins the
/// logarithm.
static void cubeRootInPlace(LaneCode &code, Operand size) {
  auto [whole, rest] = splitLogarithm(code, size);
  LaneOperand rounded =
      code.make(fmuls, {whole, code.number(1.0 / (3 * kBinade))});
  code.update(fadds, rounded, code.number(kRounder));
  code.run(fsubs, size, {rounded, code.number(kRounder)});
  code.run(fmacs, whole, {whole, size, code.number(-3 * kBinade)});
  code.run(fmacs, rest,
           {rest, whole, code.number(std::numbers::ln2 / kBinade)});
  code.update(fmuls, rest, code.number(1.0 / 3));
  scaledExponential(code, rest, rounded, 0, size);
}

static GuardedFunction beginCubeRoot(LaneCode &code, Operand x) {
  LaneOperand size = code.make(fabss, x), mask = zerosOf(code, size);
  raiseZeros(code, size, mask);
  return {anyOutside(code, size, kLeastNormal, kInfinite),
          [=](LaneCode &code, Operand result) {
            cubeRootInPlace(code, size);
            code.bitwise(and16, size, size, mask);
            flipSigns(code, size, code.make(mov16, code.high(x)), result);
          }};
}

/// Takes a multiple of pi from |x|: a whole one, or for the cosine an odd half.
static void sine(LaneCode &code, Operand x, bool isCosine, Operand result) {
  // Three pieces of 12 bits, so that their multiples are exact.
  constexpr double kPi[] = {0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23,
                            0x1.68c234p-38};
  constexpr double kTerms[] = {-0.1666666663, 0.008333331082, -0.0001984086469,
                               2.752519913e-06, -2.388557064e-08};
  LaneOperand rest = code.make(fabss, x);
  LaneOperand rounded =
      code.make(fmuls, {rest, code.number(std::numbers::inv_pi)});
  if (isCosine)
    code.update(fsubs, rounded, code.number(0.5));
  // The clamp below negates. That is right for the cosine, and for the sine one
  // more half turn undoes it.
  code.update(fadds, rounded, code.number(kRounder + !isCosine));
  LaneOperand turns =
      code.make(fsubs, {rounded, code.number(kRounder + !isCosine)});
  if (isCosine)
    code.update(fadds, turns, code.number(0.5));
  for (double piece : kPi)
    code.run(fmacs, rest, {rest, turns, code.number(-piece)});
  oddSeries(code, rest, kTerms);
  code.update(fmaxs, rest, code.number(-1));
  code.run(fnegs, rest, rest);
  code.update(fmaxs, rest, code.number(-1));

  LaneOperand sign = code.low(rounded);
  code.update(sll16, sign, code.word(15));
  if (!isCosine)
    code.update(xor16, sign, code.high(x));
  flipSigns(code, rest, sign, result);
}

/// A series below 1, and 1 - 2 / (e^2x + 1) from there on.
static void hyperbolicTangent(LaneCode &code, Operand x, Operand result) {
  constexpr double kTerms[] = {-0.3333298669, 0.133264074,     -0.05349863127,
                               0.02035958871, -0.006259167644, 0.001058200884};
  LaneOperand near = code.make(fabss, x);
  LaneOperand isNear =
      code.make(add16, {code.high(near), code.word(-highOfPower(0))});
  code.update(sar16, isNear, code.word(15));
  LaneOperand far = code.make(fnegs, near);
  code.update(fmaxs, far, code.number(-10));
  code.update(fmuls, far, code.number(-2));
  exponential(code, far, far);
  code.update(fadds, far, code.number(1));
  reciprocal(code, far, far);
  code.update(add16, code.high(far), code.word(kBinade));
  code.run(fsubs, far, {code.number(1), far});

  oddSeries(code, near, kTerms);
  code.bitwise(xor16, near, near, far);
  code.bitwise(and16, near, near, isNear);
  code.bitwise(xor16, near, near, far);
  flipSigns(code, near, code.make(mov16, code.high(x)), result);
}

GuardedFunction stencil::beginFunction(LaneCode &code, Operation *op,
                                       ArrayRef<LaneOperand> arguments) {
  Operand x = arguments.front();
  if (isa<math::SqrtOp>(op))
    return beginRoot(code, x);
  if (isa<math::RsqrtOp>(op))
    return beginInverseRoot(code, x);
  if (isa<math::ExpOp>(op))
    return beginExponential(code, x);
  if (isa<math::LogOp>(op))
    return beginLogarithm(code, x, 1, kLn2High);
  if (isa<math::Log2Op>(op))
    return beginLogarithm(code, x, std::numbers::ln2, 1);
  if (isa<math::Log10Op>(op))
    return beginLogarithm(code, x, std::numbers::ln10, 0x1.344p-2);
  if (isa<math::Exp2Op>(op))
    return beginPowerOfTwo(code, x);
  if (isa<math::PowFOp>(op))
    return beginPower(code, x, arguments.back());
  if (isa<math::CbrtOp>(op))
    return beginCubeRoot(code, x);
  if (isa<math::TanhOp>(op))
    return {anySizeOutside(code, x, 0, highOfPower(127)),
            [x](LaneCode &code, Operand result) {
              hyperbolicTangent(code, x, result);
            }};
  return {anySizeOutside(code, x, 0, highOfPower(11)),
          [x, isCosine = isa<math::CosOp>(op)](LaneCode &code, Operand result) {
            sine(code, x, isCosine, result);
          }};
}
