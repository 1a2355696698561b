// Finds a builtin, checks where it is called, and reads structs of settings.
#include "simulator/language/Builtins.h"

using namespace cslsim;

/// Documented, but outside the simulator.
static constexpr llvm::StringLiteral notModelled[] = {
    "bind_rotating_tasks",
    "dfilt",
    "export",
    "fnormh",
    "fnorms",
    "get_config",
    "get_config_unchecked",
    "get_filter_id",
    "get_symbol_id",
    "get_symbol_value",
    "get_tensor_ptr",
    "has_exported_tensors",
    "load_to_dsr_xdsr",
    "queue_flush",
    "rpc",
    "set_active_prng",
    "set_config",
    "set_config_unchecked",
    "set_dsr_base_addr",
    "set_empty_queue_handler"};

static const Builtin &findBuiltin(const Node &call) {
  for (ArrayRef<Builtin> table :
       {generalBuiltins(), layoutBuiltins(), routeBuiltins(), taskBuiltins(),
        descriptorBuiltins(), operationBuiltins(),
        call.at.file->isLibrary ? intrinsics() : ArrayRef<Builtin>()})
    for (const Builtin &builtin : table)
      if (builtin.name == call.name)
        return builtin;
  if (findVectorBuiltin(call.name))
    return vectorOperation();
  if (llvm::is_contained(notModelled, call.name))
    failNotModelled(call.at, "@" + call.name);
  fail(call.at, "there is no builtin @" + call.name);
}

Value Evaluator::evaluateBuiltin(const Node &node) {
  if (!node.builtin)
    node.builtin = &findBuiltin(node);
  const Builtin &builtin = *node.builtin;
  size_t count = node.operands.size();
  if (count < builtin.leastArguments ||
      (count > builtin.mostArguments && builtin.mostArguments != anyNumber))
    fail(node.at, formatv("@{0} cannot take {1} arguments", node.name, count));

  bool inBlock = isComptime() && context == Context::ComptimeBlock;
  auto require = [&](bool holds, const char *where) {
    if (!holds)
      fail(node.at, "@" + node.name + " can only be called " + where);
    ++effects;
  };
  switch (builtin.use) {
  case Builtin::Anywhere:
    break;
  case Builtin::InLayout:
    require(isComptime() && context == Context::Layout, "in a layout block");
    break;
  case Builtin::InComptimeBlock:
    require(inBlock, "in a top-level comptime block");
    break;
  case Builtin::AtRunTime:
    require(!isComptime(), "at run time");
    break;
  case Builtin::InComptimeBlockOrAtRunTime:
    require(inBlock || !isComptime(),
            "at run time or in a top-level comptime block");
    break;
  }
  return builtin.evaluate(*this, node);
}

SettingsReader::SettingsReader(Evaluator &evaluator, Value settings,
                               Location at)
    : evaluator(evaluator), at(at), value(std::move(settings)) {
  if (!value.is(Kind::Struct) ||
      (value.type->isTuple() && value.type->count > 0))
    fail(at, "expected a struct of settings, got '" + value.type->name + "'");
  isUsed.resize(value.type->count);
}

const Value *SettingsReader::find(StringRef name) {
  std::optional<unsigned> index = value.type->findField(name);
  if (!index)
    return nullptr;
  isUsed[*index] = true;
  return &value.part(*index);
}

const Value &SettingsReader::require(StringRef name) {
  const Value *field = find(name);
  if (!field)
    fail(at, "the setting '" + name + "' is missing");
  return *field;
}

std::optional<Value> SettingsReader::get(StringRef name, const Type *type) {
  const Value *field = find(name);
  if (!field)
    return std::nullopt;
  try {
    return evaluator.coerce(*field, type, at);
  } catch (Failure &failure) {
    failure.message += " in the setting '" + name.str() + "'";
    throw;
  }
}

std::optional<Value> SettingsReader::known(StringRef name, const Type *type) {
  std::optional<Value> field = get(name, type);
  if (field && !field->isKnown())
    fail(at, "the setting '" + name + "' must be known at compile time");
  return field;
}

bool SettingsReader::flag(StringRef name) {
  std::optional<Value> field = known(name, evaluator.types.get(Kind::Bool));
  return field && field->bits;
}

std::optional<unsigned>
SettingsReader::choice(StringRef name,
                       std::initializer_list<StringRef> choices) {
  const Value *field = find(name);
  if (!field)
    return std::nullopt;
  SettingsReader inner(evaluator, *field, at);
  for (auto [index, candidate] : llvm::enumerate(choices))
    if (field->type->count == 1 && inner.flag(candidate))
      return index;
  fail(at, formatv("the setting '{0}' needs exactly one of these set to true: "
                   "{1}",
                   name, llvm::iterator_range(choices)));
}

bool SettingsReader::isUrgent() {
  return choice("priority", {"low", "medium", "high"}).value_or(0) > 0;
}

void SettingsReader::rejectNotModelled(std::initializer_list<StringRef> names) {
  for (StringRef name : names) {
    const Value *field = find(name);
    if (field && !(field->isKnown() && *field == evaluator.boolean(false)))
      failNotModelled(at, "the setting '" + name + "'");
  }
}

void SettingsReader::finish() const {
  for (auto [field, used] : llvm::zip(value.type->fields, isUsed))
    if (!used)
      fail(at, "the setting '" + field.name + "' is not allowed here");
}

void cslsim::warnReserved(Evaluator &evaluator, Location at,
                          const Twine &resource) {
  if (evaluator.compilation.options.memcpy)
    evaluator.warn(at, "memcpy-resource", "memcpy reserves " + resource);
}
