// What the simulator's own CSL libraries cannot say in CSL.
#include "simulator/language/Builtins.h"

using namespace cslsim;

/// In the order of MathFunction, of Service and of Setting.
static constexpr llvm::StringLiteral mathNames[] = {
    "ceil", "floor", "tanh", "fscale", "sqrt", "invsqrt",
    "exp",  "log",   "pow",  "sin",    "cos"};
static constexpr llvm::StringLiteral serviceNames[] = {
    "x",           "y",         "unblock", "enable_clock", "disable_clock",
    "reset_clock", "timestamp", "random",  "seed",         "torn_down"};
static constexpr llvm::StringLiteral settingNames[] = {
    "directions", "add",  "clear", "toggle", "switch",  "no_switches",
    "position",   "ring", "pop",   "exit",   "priority"};

static Value math(Evaluator &e, const Node &call) {
  StringRef name = e.evaluateString(call[0]);
  auto function =
      static_cast<MathFunction>(llvm::find(mathNames, name) - mathNames);
  Value x = e.evaluate(call[1]);
  if (!x.is(Kind::Half) && !x.is(Kind::Float))
    fail(call.at, name + " needs an f16 or an f32, not '" + x.type->name + "'");
  Value second = call.operands.size() > 2 ? e.evaluate(call[2]) : x;
  const CycleCosts &costs = e.chip.cycles;
  uint8_t cycles = costs.transcendental;
  if (function == MathFunction::Sqrt || function == MathFunction::InverseSqrt)
    cycles = costs.divide;
  else if (function < MathFunction::Sqrt && function != MathFunction::Tanh)
    cycles = costs.operationStart;
  if (function >= MathFunction::Sqrt) {
    if (e.isComptime())
      fail(call.at, name + " can only be evaluated at run time");
    x = e.code->produce({.op = Op::Move, .a = e.code->use(x, call.at)}, x.type,
                        call.at);
  }
  return e.computeFloat({.op = Op::Math,
                         .cycles = cycles,
                         .arithmetic = 1,
                         .immediate = static_cast<int32_t>(function)},
                        x.type, x, second, call.at);
}

static Value emitService(Evaluator &e, Service service, const Value &argument,
                         Location at) {
  return e.code->produce(
      {.op = Op::Service,
       .bits = static_cast<uint8_t>(argument.type->bits),
       .cycles =
           service == Service::Timestamp ? e.chip.cycles.timestamp : uint8_t{1},
       .a = e.code->use(argument, at),
       .immediate = static_cast<int32_t>(service)},
      service == Service::TornDown ? e.types.u32 : e.types.u16, at);
}

static Value service(Evaluator &e, const Node &call) {
  auto index =
      llvm::find(serviceNames, e.evaluateString(call[0])) - serviceNames;
  return emitService(e, static_cast<Service>(index),
                     call.operands.size() > 1 ? e.evaluate(call[1])
                                              : e.boolean(false),
                     call.at);
}

/// In a comptime block, the change is made when the program starts.
static Value configure(Evaluator &e, const Node &call) {
  auto setting = static_cast<int32_t>(
      llvm::find(settingNames, e.evaluateString(call[0])) - settingNames);
  auto action = [&e, setting, target = e.evaluate(call[1]),
                 value = e.evaluateAs(call[2], e.types.u16), at = call.at] {
    e.code->emit({.op = Op::Configure,
                  .cycles = e.chip.cycles.registerLoad,
                  .a = e.code->use(target, at),
                  .b = e.code->use(value, at),
                  .immediate = setting},
                 at);
  };
  if (e.isComptime())
    e.startupActions.emplace_back(action);
  else
    action();
  return e.voidValue();
}

/// Keeps a variable in memory, under the name by which the host reads it.
static Value publish(Evaluator &e, const Node &call) {
  Pointer variable = Pointer::from(e.evaluateKnown(call[0]).bits);
  e.builder.rename(variable, e.evaluateString(call[1]));
  e.builder.markUsed(variable);
  return e.voidValue();
}

static void printText(Evaluator &e, StringRef text, Location at) {
  if (!text.empty())
    emitService(e, Service::PrintText,
                Value::known(e.types.u32, e.builder.addBlob(text.str())), at);
}

static Value print(Evaluator &e, const Node &call) {
  StringRef format = e.evaluateString(call[0]);
  Location at = call.at;
  if (call.operands.size() == 1) {
    printText(e, format, at);
    return e.voidValue();
  }
  Value arguments = e.evaluate(call[1]);
  int64_t used = 0;
  while (!format.empty()) {
    printText(e, format.take_front(format.find('{')), at);
    format = format.substr(format.find('{'));
    if (format.consume_front("{{")) {
      printText(e, "{", at);
    } else if (!format.empty()) {
      size_t style = format.size() > 2 && format[2] == '}'
                         ? StringRef("dXbf").find(format[1])
                         : StringRef::npos;
      if (style == StringRef::npos || !arguments.type->isTuple() ||
          used == arguments.type->count)
        fail(at, "the format does not match its arguments");
      const Value &argument = arguments.part(used++);
      if (!argument.type->isWord() || argument.type->isSigned ||
          argument.type->isFloat() != (format[1] == 'f'))
        fail(at, "'" + format.take_front(3) + "' cannot print a '" +
                     argument.type->name + "'");
      emitService(e,
                  static_cast<Service>(
                      static_cast<size_t>(Service::PrintDecimal) + style),
                  argument, at);
      format = format.drop_front(3);
    }
  }
  return e.voidValue();
}

static Value stream(Evaluator &e, const Node &call) {
  Value color = e.evaluate(call[1]);
  if (color.is(Kind::Void))
    return color;
  if (!color.is(Kind::Color))
    e.compilation.requireSdk210(e.request->at, "an integer as memcpy's colour");
  if ((!color.is(Kind::Color) && !color.type->isInteger()) ||
      color.bits >= colorCount ||
      (e.tile.fromHost | e.tile.toHost) >> color.bits & 1)
    fail(e.request->at, "each stream of memcpy needs a colour of its own");
  (e.evaluate(call[0]).bits ? e.tile.fromHost : e.tile.toHost) |= 1U
                                                                  << color.bits;
  return e.voidValue();
}

static Value joinMemcpy(Evaluator &e, const Node &call) {
  if (!e.compilation.options.memcpy || !e.request)
    fail(call.at, "<memcpy/memcpy> belongs in a PE's program, under --memcpy");
  if (e.request->memcpyColumn)
    fail(e.request->at, "the program imports <memcpy/memcpy> twice");
  e.request->memcpyColumn = {e.evaluate(call[0]).bits != 0,
                             e.evaluate(call[1]).bits != 0};
  return e.voidValue();
}

ArrayRef<Builtin> cslsim::intrinsics() {
  static constexpr Builtin table[] = {
      {"sim_math", 2, 3, Builtin::Anywhere, math},
      {"sim_service", 1, 2, Builtin::AtRunTime, service},
      {"sim_configure", 3, 3, Builtin::InComptimeBlockOrAtRunTime, configure},
      {"sim_publish", 2, 2, Builtin::InComptimeBlock, publish},
      {"sim_print", 1, 2, Builtin::AtRunTime, print},
      {"sim_stream", 2, 2, Builtin::InComptimeBlock, stream},
      {"sim_join_memcpy", 2, 2, Builtin::InComptimeBlock, joinMemcpy}};
  return table;
}
