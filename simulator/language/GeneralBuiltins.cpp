// Builtins on types, numbers, arrays, strings and modules.
#include "simulator/language/Builtins.h"

#include "llvm/Support/raw_ostream.h"

using namespace cslsim;

static Value as(Evaluator &e, const Node &call) {
  const Type *type = e.evaluateType(call[0]);
  return e.convert(e.evaluate(call[1], type), type, call.at);
}

static Value bitcast(Evaluator &e, const Node &call) {
  const Type *type = e.evaluateType(call[0]);
  Value value = e.evaluate(call[1]);
  if (type->is(Kind::Pointer) || value.is(Kind::Pointer))
    failNotModelled(call.at, "@bitcast of a pointer");
  auto hasBits = [](const Type *side) {
    return side->is(Kind::Int) || side->is(Kind::Half) ||
           side->is(Kind::Float) || side->is(Kind::Bool);
  };
  if (!hasBits(type) || !hasBits(value.type) || type->bits != value.type->bits)
    fail(call.at,
         "cannot @bitcast '" + value.type->name + "' to '" + type->name + "'");
  return e.compute({.op = Op::Wrap,
                    .bits = static_cast<uint8_t>(type->bits),
                    .isSigned = type->isSigned},
                   type, value, value, call.at);
}

static Value ptrcast(Evaluator &e, const Node &call) {
  const Type *type = e.evaluateType(call[0]);
  Value value = e.evaluate(call[1]);
  if (!type->is(Kind::Pointer) || !value.is(Kind::Pointer))
    fail(call.at,
         "cannot @ptrcast '" + value.type->name + "' to '" + type->name + "'");
  if (type->element->isFunction() || value.type->element->isFunction())
    failNotModelled(call.at, "@ptrcast of a function pointer");
  // The result is never known at compile time.
  return e.code->produce({.op = Op::Move, .a = e.code->use(value, call.at)},
                         type, call.at);
}

static Value comptimeAssert(Evaluator &e, const Node &call) {
  const Type *type = e.types.get(Kind::Bool);
  if (!e.coerce(e.evaluateComptime(call[0]), type, call[0].at).bits)
    fail(call.at, call.operands.size() > 1 ? e.evaluateString(call[1])
                                           : "the assertion does not hold");
  return e.voidValue();
}

static Value runTimeAssert(Evaluator &e, const Node &call) {
  if (e.isComptime())
    return comptimeAssert(e, call);
  Value condition = e.evaluateAs(call[0], e.types.get(Kind::Bool));
  e.code->emit({.op = Op::Assert,
                .cycles = 1,
                .a = e.code->use(condition, call.at),
                .immediate = e.builder.addBlob("the assertion does not hold")},
               call.at);
  return e.voidValue();
}

static Value comptimePrint(Evaluator &e, const Node &call) {
  std::string line;
  for (const Node *argument : call.operands)
    line += (line.empty() ? "" : " ") + e.evaluateKnown(*argument).str();
  llvm::errs() << line << '\n';
  ++e.effects;
  return e.voidValue();
}

static const Type *arrayType(Evaluator &e, const Node &node) {
  const Type *type = e.evaluateType(node);
  if (!type->is(Kind::Array))
    fail(node.at, "expected an array type, got '" + type->name + "'");
  return type;
}

static Value zeros(Evaluator &e, const Node &call) {
  const Type *type = arrayType(e, call[0]), *element = type->element;
  if (!element->isInteger() && !element->isFloat())
    fail(call.at, "@zeros needs an array of numbers; use @constants");
  return Value::zero(type);
}

static Value constants(Evaluator &e, const Node &call) {
  const Type *type = arrayType(e, call[0]);
  return Value::aggregate(type, {e.evaluateAs(call[1], type->element)});
}

static Value dimensions(Evaluator &e, const Node &call) {
  std::vector<Value> sizes;
  for (int64_t size : arrayType(e, call[0])->dimensions)
    sizes.push_back(Value::known(e.types.u32, size));
  const Type *type =
      e.types.array(e.types.u32, {static_cast<int64_t>(sizes.size())}, call.at);
  return Value::aggregate(type, std::move(sizes));
}

static Value range(Evaluator &e, const Node &call) {
  const Type *type = e.evaluateType(call[0]);
  if (!type->isInteger() || call.operands.size() == 3)
    fail(call.at, "@range takes an integer type and a stop, or a start, a stop "
                  "and a step");
  std::vector<Value> bounds;
  for (const Node *bound : call.from(1))
    bounds.push_back(e.evaluateAs(*bound, type));
  if (bounds.size() == 1)
    bounds = {Value::known(type, 0), bounds[0], Value::known(type, 1)};
  const char *zeroStep = "the step of a range cannot be 0";
  if (!bounds[2].isKnown())
    e.code->emit({.op = Op::Assert,
                  .a = bounds[2].where,
                  .immediate = e.builder.addBlob(zeroStep)},
                 call.at);
  else if (bounds[2].bits == 0)
    fail(call.at, zeroStep);
  return Value::aggregate(
      e.types.intern({.kind = Kind::Range, .element = type}),
      std::move(bounds));
}

template <int64_t part> static Value rangePart(Evaluator &e, const Node &call) {
  Value value = e.evaluate(call[0]);
  if (!value.is(Kind::Range))
    fail(call.at, "expected a range, got '" + value.type->name + "'");
  return value.part(part);
}

static Value field(Evaluator &e, const Node &call) {
  LValue base = e.evaluatePlace(call[0]);
  StringRef name = e.compilation.names.save(e.evaluateString(call[1]));
  return e.read(e.memberOf(base, name, call.at), call.at);
}

static Value hasField(Evaluator &e, const Node &call) {
  const Type *type = e.typeOf(call[0]);
  if (type->is(Kind::Type))
    type = e.evaluateType(call[0]);
  else if (type->is(Kind::AnyStruct))
    type = e.evaluate(call[0]).type;
  if (!type->is(Kind::Struct))
    fail(call.at, "expected a struct, got '" + type->name + "'");
  return e.boolean(type->findField(e.evaluateString(call[1])).has_value());
}

static Value concatStructs(Evaluator &e, const Node &call) {
  if (e.compilation.options.sdk != SdkRelease::V1_4)
    fail(call.at, "SDK 2.10 has removed @concat_structs");
  Type type{.kind = Kind::Struct};
  std::vector<Value> values;
  for (const Node *argument : call.operands) {
    Value value = e.evaluateKnown(*argument, e.types.get(Kind::AnyStruct));
    for (auto [index, part] : llvm::enumerate(value.type->fields)) {
      if (!part.name.empty() && type.findField(part.name))
        fail(call.at, "both structs have the field '" + part.name + "'");
      type.fields.push_back({part.name, part.type});
      values.push_back(value.part(static_cast<int64_t>(index)));
    }
  }
  e.compilation.spendOnScalars(std::ssize(values), call.at);
  return Value::aggregate(e.types.intern(std::move(type), call.at),
                          std::move(values));
}

static Value isSameType(Evaluator &e, const Node &call) {
  if (e.compilation.options.sdk != SdkRelease::V1_4)
    e.warn(call.at, "deprecated", "SDK 2.10 deprecates @is_same_type for '=='");
  return e.boolean(e.evaluateType(call[0]) == e.evaluateType(call[1]));
}

static Value isArch(Evaluator &e, const Node &call) {
  StringRef name = e.evaluateString(call[0]);
  if (name != "wse2" && name != "wse3")
    fail(call[0].at, "there is no architecture '" + name + "'");
  return e.boolean((name == "wse2") ==
                   (e.compilation.options.chip == Arch::Wse2));
}

static Value getInt(Evaluator &e, const Node &call) {
  Value value = e.evaluate(call[0]);
  if (value.type->isInteger())
    return value;
  if (value.is(Kind::Enum))
    return value.as(value.type->element);
  if (value.type->kind >= Kind::DsrDest && value.type->kind <= Kind::Sr)
    e.compilation.requireSdk210(call.at, "@get_int of a register");
  else if (!value.type->isIdentifier())
    fail(call.at, "type '" + value.type->name + "' holds no integer");
  return value.as(e.types.u16);
}

static Value concatStrings(Evaluator &e, const Node &call) {
  constexpr size_t lengthLimit = 1 << 16;
  std::string text;
  for (const Node *argument : call.operands)
    text += e.evaluateString(*argument);
  if (text.size() > lengthLimit)
    failNotModelled(call.at,
                    "a string of over " + Twine(lengthLimit) + " bytes");
  e.compilation.spendOnScalars(std::ssize(text), call.at);
  return e.compilation.string(text);
}

static Value stringToArray(Evaluator &e, const Node &call) {
  std::vector<Value> bytes;
  for (uint8_t byte : e.evaluateString(call[0]).bytes())
    bytes.push_back(Value::known(e.types.u8, byte));
  const Type *type =
      e.types.array(e.types.u8, {static_cast<int64_t>(bytes.size())}, call.at);
  e.compilation.spendOnScalars(type->count, call.at);
  return Value::aggregate(type, std::move(bytes));
}

static Value importModule(Evaluator &e, const Node &call) {
  if (!e.isComptime() || e.context != Evaluator::Context::Declaration)
    fail(call.at, "a module must be assigned to a global constant");
  const Node &file = e.compilation.load(e.evaluateString(call[0]), call.at);
  Value parameters =
      call.operands.size() > 1 ? e.evaluate(call[1]) : e.makeStruct({});
  ++e.effects;
  return Value::of(e.types.get(Kind::Module),
                   &e.import(file, std::move(parameters), call.at));
}

ArrayRef<Builtin> cslsim::generalBuiltins() {
  constexpr Builtin::Use anywhere = Builtin::Anywhere;
  static constexpr Builtin table[] = {
      {"as", 2, 2, anywhere, as},
      {"bitcast", 2, 2, anywhere, bitcast},
      {"ptrcast", 2, 2, Builtin::AtRunTime, ptrcast},
      {"assert", 1, 1, anywhere, runTimeAssert},
      {"comptime_assert", 1, 2, anywhere, comptimeAssert},
      {"comptime_print", 0, anyNumber, anywhere, comptimePrint},
      {"zeros", 1, 1, anywhere, zeros},
      {"constants", 2, 2, anywhere, constants},
      {"dimensions", 1, 1, anywhere, dimensions},
      {"range", 2, 4, anywhere, range},
      {"range_start", 1, 1, anywhere, rangePart<0>},
      {"range_stop", 1, 1, anywhere, rangePart<1>},
      {"range_step", 1, 1, anywhere, rangePart<2>},
      {"field", 2, 2, anywhere, field},
      {"has_field", 2, 2, anywhere, hasField},
      {"concat_structs", 2, 2, anywhere, concatStructs},
      {"is_same_type", 2, 2, anywhere, isSameType},
      {"is_arch", 1, 1, anywhere, isArch},
      {"get_int", 1, 1, anywhere, getInt},
      {"strcat", 0, anyNumber, anywhere, concatStrings},
      {"get_array", 1, 1, anywhere, stringToArray},
      {"import_module", 1, 2, anywhere, importModule},
      {"element_count", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return Value::known(e.types.u32, arrayType(e, call[0])->count);
       }},
      {"element_type", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return e.typeValue(arrayType(e, call[0])->element);
       }},
      {"rank", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return Value::known(e.types.u16,
                             arrayType(e, call[0])->dimensions.size());
       }},
      {"type_of", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return e.typeValue(e.typeOf(call[0]));
       }},
      {"fp16", 0, 0, anywhere,
       [](Evaluator &e, const Node &) {
         return e.typeValue(e.types.get(Kind::Half));
       }},
      {"is_comptime", 0, 0, anywhere,
       [](Evaluator &e, const Node &) { return e.boolean(e.isComptime()); }},
      {"strlen", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return e.integer(
             static_cast<int64_t>(e.evaluateString(call[0]).size()));
       }},
      {"get_string_from_byte", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         auto byte =
             static_cast<char>(e.evaluateKnown(call[0], e.types.u8).bits);
         return e.compilation.string(StringRef(&byte, 1));
       }},
      {"random16", 0, 0, Builtin::AtRunTime,
       [](Evaluator &e, const Node &call) {
         return e.code->produce(
             {.op = Op::Service,
              .cycles = 1,
              .immediate = static_cast<int32_t>(Service::Random)},
             e.types.u16, call.at);
       }}};
  return table;
}
