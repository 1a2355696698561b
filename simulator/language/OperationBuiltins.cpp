// DSD operations, loads of DSRs and @map.
#include "simulator/language/Builtins.h"

using namespace cslsim;

static BuiltinOperand dsrOperand(Evaluator &e, const Value &dsr, Location at) {
  if (!dsr.isKnown())
    fail(at, "a DSR must be known at compile time");
  e.tile.usesDsrs = true;
  unsigned file = static_cast<unsigned>(dsr.type->kind) -
                  static_cast<unsigned>(Kind::DsrDest);
  return {BuiltinOperand::Dsr,
          static_cast<int32_t>(file * dsrFileStride + dsr.bits)};
}

static Signal readSignal(Evaluator &e, SettingsReader &settings) {
  const Value *activate = settings.find("activate");
  const Value *unblock = settings.find("unblock");
  Location at = settings.at;
  if (activate && unblock)
    fail(at, "an operation can activate or unblock a task, not both");
  if (activate)
    return {Signal::Activate, e.code->use(activationId(e, *activate, at), at)};
  if (unblock)
    return {Signal::Unblock, e.code->use(blockingId(e, *unblock, at), at)};
  return {};
}

static void readAsyncSettings(Evaluator &e, SettingsReader &settings,
                              Operation &operation) {
  operation.isAsync = settings.flag("async");
  operation.onCompletion = readSignal(e, settings);
  if (const Value *onControl = settings.find("on_control")) {
    SettingsReader action(e, *onControl, settings.at);
    operation.onControl = readSignal(e, action);
    operation.endsOnControl =
        action.flag("terminate") || operation.onControl.kind != Signal::None;
    action.finish();
  }
  if (e.compilation.options.chip == Arch::Wse2)
    operation.isUrgent = settings.isUrgent();
  else if (auto id = settings.known("ut_id", e.types.get(Kind::Microthread)))
    operation.microthread = id->bits;
  if (!operation.isAsync && (operation.onCompletion.kind != Signal::None ||
                             operation.endsOnControl || operation.microthread))
    fail(settings.at, "these settings need '.async = true'");
}

static int32_t addOperation(Evaluator &e, const Operation &operation) {
  e.tile.operations.push_back(operation);
  return static_cast<int32_t>(e.tile.operations.size() - 1);
}

/// The type of a scalar operand; an integer may have either sign.
static const Type *scalarType(Evaluator &e, Element element, const Type *given,
                              bool isNegative) {
  if (element == Element::F16 || element == Element::F32)
    return e.types.get(element == Element::F16 ? Kind::Half : Kind::Float);
  return e.types.integer(8 * bytesOf(element), given->isSigned || isNegative);
}

static BuiltinOperand makeOperand(Evaluator &e, const Value &value,
                                  Element element, bool isDestination,
                                  Location at) {
  const Type *type = value.type;
  if (type->is(isDestination ? Kind::FabIn : Kind::FabOut) ||
      type->is(isDestination ? Kind::DsrSrc1 : Kind::DsrDest))
    fail(at, "a '" + type->name + "' cannot be a " +
                 (isDestination ? "destination" : "source"));
  if (type->isDsr())
    return dsrOperand(e, value, at);
  if (type->is(Kind::Fifo) && !value.isKnown())
    fail(at, "a FIFO must be known at compile time");
  if (type->isDsd())
    return {BuiltinOperand::Dsd, e.code->use(value, at)};
  if (type->is(Kind::Pointer)) {
    const Type *wanted = e.types.pointer(
        scalarType(e, element, type->element, false), /*isConst=*/false);
    return {BuiltinOperand::ScalarPointer,
            e.code->use(e.coerce(value, wanted, at), at)};
  }
  const Type *wanted = scalarType(
      e, element, type, type->is(Kind::ComptimeInt) && value.integer() < 0);
  return {BuiltinOperand::Scalar, e.code->use(e.coerce(value, wanted, at), at)};
}

static void checkForm(const Node &call, const VectorBuiltin &builtin,
                      StringRef form) {
  llvm::SmallVector<StringRef, 4> forms;
  builtin.forms.split(forms, ' ');
  if (llvm::is_contained(forms, form))
    return;
  auto spell = [](StringRef letters) {
    std::string text;
    for (char letter : letters)
      text += (text.empty() ? "(" : ", ") + std::string(letter == 'd' ? "DSD"
                                                        : letter == 'v'
                                                            ? "scalar"
                                                            : "pointer");
    return text + ")";
  };
  fail(call.at, formatv("@{0} has no form {1}; it takes {2}", call.name,
                        spell(form), llvm::map_range(forms, spell)));
}

static void checkOperands(Evaluator &e, ArrayRef<Value> operands, bool isAsync,
                          Location at) {
  auto count = [&](auto matches) { return llvm::count_if(operands, matches); };
  auto countKind = [&](Kind kind) {
    return count([&](const Value &value) { return value.is(kind); });
  };
  if (countKind(Kind::FabIn) > 1 && e.compilation.options.chip == Arch::Wse3)
    fail(at, "on the WSE-3 an operation can have one fabric input");
  if (operands.size() > 2 && operands[1].is(Kind::Fifo))
    fail(at, "a FIFO cannot be the first of two sources");
  if (!isAsync)
    return;
  auto registers = count([](const Value &v) { return v.type->isDsr(); });
  if (countKind(Kind::FabIn) + countKind(Kind::FabOut) + registers == 0)
    fail(at, "an asynchronous operation needs a fabric operand");
  if (count([](const Value &v) { return !v.type->isDsd(); }) > registers)
    e.warn(at, "async-scalar",
           "no example of Cerebras's gives an asynchronous operation a scalar; "
           "use a DSD with a stride of 0");
}

static Value operate(Evaluator &e, const Node &call) {
  const VectorBuiltin &builtin = *findVectorBuiltin(call.name);
  llvm::SmallVector<Value, 5> values;
  for (const Node *argument : call.operands)
    values.push_back(e.evaluate(*argument));
  Operation operation{.builtin = &builtin};
  if (values.back().is(Kind::Struct)) {
    SettingsReader settings(e, values.pop_back_val(), call.at);
    readAsyncSettings(e, settings, operation);
    if (std::optional<Value> index = settings.get("index", e.types.u16))
      operation.index = e.code->use(*index, call.at);
    settings.finish();
  }

  std::string form;
  for (const Value &value : values)
    form += value.type->isDsd() || value.type->isDsr() ? 'd'
            : value.is(Kind::Pointer)                  ? 'p'
                                                       : 'v';
  checkForm(call, builtin, form);
  checkOperands(e, values, operation.isAsync, call.at);
  // @faddhs adds an f16 to an f32, and takes its scalar as f16 on either side.
  if (call.name == "faddhs" && form == "dvd")
    std::swap(values[1], values[2]);
  bool loadsDsr = false;
  for (auto [index, value] : llvm::enumerate(values)) {
    operation.operands[index] =
        makeOperand(e, value, builtin.elements[std::min<size_t>(index, 2)],
                    index == 0, call[index].at);
    loadsDsr |= value.type->isDsd();
  }
  return e.code->produce(
      {.op = Op::Operate,
       .cycles = loadsDsr ? e.chip.cycles.operationStart : uint8_t{1},
       .immediate = addOperation(e, operation)},
      e.types.get(Kind::Bool), call.at);
}

static void emitLoad(Evaluator &e, const Value &dsr, const Value &dsd,
                     const Value &options, Location at) {
  Operation load;
  load.operands = {dsrOperand(e, dsr, at),
                   {BuiltinOperand::Dsd, e.code->use(dsd, at)}};
  SettingsReader settings(e, options, at);
  if (dsd.type->isMemoryDsd())
    load.savesAddress = settings.flag("save_address");
  else
    readAsyncSettings(e, settings, load);
  settings.flag("single_step");
  settings.finish();
  e.code->emit({.op = Op::LoadDsr,
                .cycles = e.chip.cycles.registerLoad,
                .immediate = addOperation(e, load)},
               at);
}

static Value load(Evaluator &e, const Node &call, const Value &dsd,
                  size_t optionsIndex) {
  Value dsr = e.evaluateKnown(call[0]);
  if (!dsr.type->isDsr() || !dsd.type->isDsd() || dsd.is(Kind::Fifo) ||
      dsd.is(dsr.is(Kind::DsrDest) ? Kind::FabIn : Kind::FabOut))
    fail(call.at, "cannot load a '" + dsd.type->name + "' to a '" +
                      dsr.type->name + "'");
  Value options = call.operands.size() > optionsIndex
                      ? e.evaluate(call[optionsIndex])
                      : e.makeStruct({});
  auto action = [&e, dsr, dsd, options, at = call.at] {
    emitLoad(e, dsr, dsd, options, at);
  };
  if (e.isComptime())
    e.startupActions.emplace_back(action);
  else
    action();
  return e.voidValue();
}

static Value loadToDsr(Evaluator &e, const Node &call) {
  Value dsd = e.evaluate(call[1]);
  if (dsd.is(Kind::Mem4d) && e.compilation.options.sdk != SdkRelease::V1_4)
    fail(call.at, "SDK 2.10 loads a mem4d DSD with @load_to_dsr_xdsr_sr");
  return load(e, call, dsd, 2);
}

static Value loadMem4d(Evaluator &e, const Node &call) {
  e.compilation.requireSdk210(call.at, "@load_to_dsr_xdsr_sr");
  e.evaluateKnown(call[1], e.types.get(Kind::Xdsr));
  Value strides = e.evaluateKnown(call[2]);
  if (strides.type->count > 3 ||
      strides.type != e.types.tuple(e.types.get(Kind::Sr), strides.type->count))
    fail(call[2].at, "expected a tuple of up to three stride registers");
  return load(e, call, e.evaluateAs(call[3], e.types.get(Kind::Mem4d)), 4);
}

namespace {

/// Emits @map as a loop round a call.
class MapEmitter {
public:
  MapEmitter(Evaluator &e, const Node &call)
      : e(e), code(*e.code), at(call.at), callback(e.evaluate(call[0])) {
    for (const Node *argument : call.from(1))
      arguments.push_back(code.copy(e.evaluate(*argument), at));
  }

  void emit() {
    const Type *type = callback.type;
    if (!type->is(Kind::Function))
      fail(at, "@map needs a function that is not generic");
    bool hasOutput = !type->element->is(Kind::Void);
    if (arguments.size() != type->fields.size() + hasOutput)
      fail(at, formatv("this @map needs {0} inputs and {1} outputs",
                       type->fields.size(), int{hasOutput}));
    Register index = code.allocate();
    code.emit({.op = Op::Move, .result = index, .a = code.constant(0)}, at);
    std::vector<Register> lengths;
    for (auto [position, argument] : llvm::enumerate(arguments))
      if (isVector(argument))
        lengths.push_back(prepare(argument, position == type->fields.size()));
    if (lengths.empty())
      fail(at, "@map needs a DSD or a DSR");

    // The hardware repeats the body, so the loop itself takes no cycles.
    int32_t top = code.here();
    std::vector<size_t> exits;
    for (Register length : lengths) {
      Value goesOn = code.produce({.op = Op::Less, .a = index, .b = length},
                                  e.types.get(Kind::Bool), at);
      exits.push_back(
          code.emit({.op = Op::JumpIfFalse, .a = goesOn.where}, at));
    }
    emitBody(index, hasOutput);
    code.emit(
        {.op = Op::Add, .result = index, .a = index, .b = code.constant(1)},
        at);
    code.emit({.op = Op::Loop, .immediate = top}, at);
    for (size_t exit : exits)
      code.land(exit);
  }

private:
  static bool isVector(const Value &value) {
    return value.type->isDsd() || value.type->isDsr();
  }

  /// Turns a DSR into the DSD that it holds, and gives the length.
  Register prepare(Value &vector, bool isOutput) {
    if (vector.is(Kind::Fifo) || vector.is(Kind::DsrSrc0) ||
        vector.is(isOutput ? Kind::FabIn : Kind::FabOut) ||
        vector.is(isOutput ? Kind::DsrSrc1 : Kind::DsrDest))
      fail(at, "a '" + vector.type->name + "' cannot be an " +
                   (isOutput ? "output" : "input") + " of @map");
    if (vector.type->isDsr())
      vector = code.produce(
          {.op = Op::ReadDsr, .immediate = dsrOperand(e, vector, at).where},
          e.types.get(Kind::Mem1d), at);
    return code
        .produce({.op = Op::Length,
                  .cycles = e.chip.cycles.registerLoad,
                  .a = code.use(vector, at)},
                 e.types.i64, at)
        .where;
  }

  Instruction access(Op op, const Value &vector, const Type *type,
                     Register index) {
    if (!type->isWord())
      fail(at,
           "@map passes numbers of 16 or 32 bits, not '" + type->name + "'");
    return {.op = op,
            .bits = static_cast<uint8_t>(type->bits),
            .isSigned = type->isSigned,
            .cycles = 1,
            .arithmetic = 1,
            .a = code.use(vector, at),
            .b = index};
  }

  void emitBody(Register index, bool hasOutput) {
    llvm::SmallVector<Value, 4> inputs;
    for (auto [parameter, input] : llvm::zip(callback.type->fields, arguments))
      inputs.push_back(isVector(input)
                           ? code.produce(access(Op::ReadElement, input,
                                                 parameter.type, index),
                                          parameter.type, at)
                           : input);
    Value result = e.call(callback, inputs, at);
    if (code.routine.code.back().op == Op::Call)
      code.routine.code.back().cycles = 0;
    if (!hasOutput)
      return;
    const Value &output = arguments.back();
    if (isVector(output)) {
      Instruction write = access(Op::WriteElement, output, result.type, index);
      write.result = code.use(result, at);
      code.emit(write, at);
      return;
    }
    const Type *pointer = e.types.pointer(result.type, /*isConst=*/false);
    e.write(e.pointee(e.coerce(output, pointer, at), result.type), result, at);
  }

  Evaluator &e;
  Emitter &code;
  Location at;
  Value callback;
  llvm::SmallVector<Value, 4> arguments;
};

} // namespace

const Builtin &cslsim::vectorOperation() {
  static constexpr Builtin builtin{"", 2, 5, Builtin::AtRunTime, operate};
  return builtin;
}

ArrayRef<Builtin> cslsim::operationBuiltins() {
  constexpr Builtin::Use either = Builtin::InComptimeBlockOrAtRunTime;
  static constexpr Builtin table[] = {
      {"load_to_dsr", 2, 3, either, loadToDsr},
      {"load_to_dsr_xdsr_sr", 4, 5, either, loadMem4d},
      {"map", 2, anyNumber, Builtin::AtRunTime,
       [](Evaluator &e, const Node &call) {
         MapEmitter(e, call).emit();
         return e.voidValue();
       }}};
  return table;
}
