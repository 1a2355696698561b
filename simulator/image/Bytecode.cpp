#include "simulator/image/Bytecode.h"

#include "simulator/image/Chip.h"

#include <numbers>

using namespace cslsim;

const char *cslsim::whyUndefined(const Instruction &instruction, uint64_t a,
                                 uint64_t b) {
  switch (instruction.op) {
  case Op::Divide:
  case Op::Remainder:
    return b == 0 ? "division by zero" : nullptr;
  case Op::ShiftLeft:
  case Op::ShiftRight:
    return b >= instruction.bits ? "a shift by the width of the type or more"
                                 : nullptr;
  case Op::FloatToInt: {
    double value = std::trunc(asFloat(a));
    double limit = std::ldexp(1.0, instruction.bits - instruction.isSigned);
    if (value < limit && value >= (instruction.isSigned ? -limit : 0))
      return nullptr;
    return "a conversion of a float that the integer type cannot hold";
  }
  case Op::Math: {
    // Cerebras documents wrong results from here up, for f16 and f32.
    constexpr double kLargestAngle = 16384 * std::numbers::pi;
    auto function = static_cast<MathFunction>(instruction.immediate);
    if ((function == MathFunction::Sin || function == MathFunction::Cos) &&
        std::abs(asFloat(a)) >= kLargestAngle)
      return "sin or cos of 16384 pi or more, where <math> gives wrong results";
    return nullptr;
  }
  case Op::SetColor:
    return b >= colorCount ? "a colour that is not routable" : nullptr;
  case Op::SetQueue:
    return b >= queueCount ? "a queue that does not exist" : nullptr;
  default:
    return nullptr;
  }
}

float cslsim::computeMath(MathFunction function, float x, uint64_t second) {
  switch (function) {
  case MathFunction::Ceil:
    return std::ceil(x);
  case MathFunction::Floor:
    return std::floor(x);
  case MathFunction::Tanh:
    return std::tanh(x);
  case MathFunction::Scale:
    return std::ldexp(x, static_cast<int16_t>(second));
  case MathFunction::Sqrt:
    return std::sqrt(x);
  case MathFunction::InverseSqrt:
    return 1 / std::sqrt(x);
  case MathFunction::Exp:
    return std::exp(x);
  case MathFunction::Log:
    return std::log(x);
  case MathFunction::Pow:
    return std::pow(x, asFloat(second));
  case MathFunction::Sin:
    return std::sin(x);
  case MathFunction::Cos:
    return std::cos(x);
  }
  llvm_unreachable("unknown math function");
}
