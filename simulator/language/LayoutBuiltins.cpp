// The rectangle, the code of each PE and the symbols that the host sees.
#include "simulator/language/Builtins.h"

using namespace cslsim;

constexpr size_t requestLimit = 1 << 16, launchArgumentLimit = 15;

static Value setRectangle(Evaluator &e, const Node &call) {
  Compilation &compilation = e.compilation;
  if (compilation.rectangleAt)
    fail(call.at, "the rectangle is already set");
  Size size{e.evaluateInteger(call[0]), e.evaluateInteger(call[1])};
  if (size.width < 1 || size.height < 1 || size.width > e.chip.fabric.width ||
      size.height > e.chip.fabric.height)
    fail(call.at, formatv("a rectangle of {0} by {1} does not fit the {2}",
                          size.width, size.height, e.chip.name));
  compilation.rectangleAt = call.at;
  compilation.image.size = size;
  compilation.image.tileOf.assign(size.width * size.height, noTile);
  compilation.image.routeSetOf.assign(size.width * size.height, 0);
  return e.voidValue();
}

static Size rectangle(Evaluator &e, Location at) {
  if (!e.compilation.rectangleAt)
    fail(at, "@set_rectangle must come first");
  return e.compilation.image.size;
}

static Value getRectangle(Evaluator &e, const Node &call) {
  const CompileOptions &options = e.compilation.options;
  Size size = rectangle(e, call.at), offsets = options.fabricOffsets;
  auto number = [&](int64_t value) {
    return e.coerce(e.integer(value), e.types.u16, call.at);
  };
  auto pair = [&](Size value) {
    return e.makeStruct(
        {{"width", number(value.width)}, {"height", number(value.height)}});
  };
  Size least{offsets.width + size.width + 3 + options.eastBuffer,
             offsets.height + size.height + 1};
  return e.makeStruct({{"width", number(size.width)},
                       {"height", number(size.height)},
                       {"fabric", pair(options.fabricDims.value_or(least))},
                       {"offsets", pair(offsets)}});
}

int64_t cslsim::evaluatePe(Evaluator &e, const Node &call) {
  Size size = rectangle(e, call.at);
  int64_t x = e.evaluateInteger(call[0]), y = e.evaluateInteger(call[1]);
  if (x < 0 || y < 0 || x >= size.width || y >= size.height)
    fail(call.at, formatv("PE ({0}, {1}) is outside the rectangle", x, y));
  return y * size.width + x;
}

/// Whether a value refers to something of the layout's own program.
static bool refersToProgram(const Value &value) {
  if (value.parts)
    return llvm::any_of(value.parts->values, refersToProgram);
  const Type *type = value.type;
  return type->isFunction() || type->isMemoryDsd() || type->is(Kind::Fifo) ||
         type->is(Kind::Pointer) || type->is(Kind::Module);
}

static Value setTileCode(Evaluator &e, const Node &call) {
  Compilation &compilation = e.compilation;
  uint32_t &tile = compilation.image.tileOf[evaluatePe(e, call)];
  if (tile != noTile)
    fail(call.at, "this PE has its code already");
  size_t count = call.operands.size();
  const Node &file = count > 2
                         ? compilation.load(e.evaluateString(call[2]), call.at)
                         : compilation.load(call.at.file->name, {});
  Value parameters = count > 3   ? e.evaluate(call[3])
                     : count > 2 ? e.makeStruct({})
                                 : compilation.commandLineParameters;
  auto [entry, isNew] = compilation.requestIndex[&file].try_emplace(
      parameters, compilation.requests.size());
  if (isNew) {
    if (refersToProgram(parameters))
      failNotModelled(call.at, "a pointer, function or module that the layout "
                               "hands to a PE");
    if (compilation.requests.size() == requestLimit)
      failNotModelled(call.at, "more than " + Twine(requestLimit) +
                                   " distinct sets of parameters");
    compilation.requests.push_back({&file, parameters, call.at});
  }
  tile = entry->second;
  compilation.resetSteps();
  return e.voidValue();
}

static void checkExportable(const Type *type, Location at) {
  if (!type->isWord() && !type->is(Kind::Pointer) && !type->is(Kind::Bool))
    fail(at, "type '" + type->name + "' cannot be exported");
}

static Value exportName(Evaluator &e, const Node &call) {
  ExportedName exported{e.evaluateString(call[0]).str(), call.at};
  const Type *type = e.evaluateType(call[1]);
  exported.isFunction = type->is(Kind::Function);
  if (exported.isFunction) {
    if (type->fields.size() > launchArgumentLimit)
      fail(call.at, "an exported function takes at most " +
                        Twine(launchArgumentLimit) + " arguments");
    if (!type->element->is(Kind::Void))
      checkExportable(type->element, call.at);
    for (const Field &parameter : type->fields) {
      checkExportable(parameter.type, call.at);
      if (parameter.type->is(Kind::Pointer))
        failNotModelled(call.at, "a pointer as the argument of a launch");
      exported.parameterTypes.push_back(parameter.type->name);
    }
  } else {
    checkExportable(type, call.at);
    if (call.operands.size() < 3)
      fail(call.at, "@export_name must say whether a variable is mutable");
  }
  bool isMutable = !exported.isFunction &&
                   e.evaluateKnown(call[2], e.types.get(Kind::Bool)).bits;
  if (!e.compilation.exportedTypes
           .try_emplace(exported.name, ExportedType{type, isMutable})
           .second)
    fail(call.at, "'" + exported.name + "' is exported twice");
  e.compilation.image.names.push_back(std::move(exported));
  return e.voidValue();
}

static Value exportSymbol(Evaluator &e, const Node &call) {
  Global *global = e.findGlobal(call[0]);
  if (!global)
    fail(call[0].at, "only a global can be exported");
  StringRef name =
      call.operands.size() > 1 ? e.evaluateString(call[1]) : call[0].name;
  auto declared = e.compilation.exportedTypes.find(name);
  if (declared == e.compilation.exportedTypes.end())
    fail(call.at, "the layout has no @export_name for '" + name + "'");
  auto [type, isMutable] = declared->second;
  if (global->type != type)
    fail(call.at, "the layout exports '" + name + "' as '" + type->name +
                      "', but this is a '" + global->type->name + "'");
  if (global->isVariable() != isMutable)
    fail(call.at, "the layout exports '" + name + "' as a " +
                      (isMutable ? "variable" : "constant"));

  ExportedSymbol symbol{.isPointer = type->is(Kind::Pointer)};
  if (type->is(Kind::Function)) {
    symbol.function = taskOf(e, global->value.object<Function>(), call.at);
  } else {
    symbol.object = e.addressOf(*global).object;
    e.builder.markUsed(e.addressOf(*global));
  }
  if (!e.tile.exports.emplace(name, std::move(symbol)).second)
    fail(call.at, "'" + name + "' is exported twice");
  return e.voidValue();
}

ArrayRef<Builtin> cslsim::layoutBuiltins() {
  static constexpr Builtin table[] = {
      {"set_rectangle", 2, 2, Builtin::InLayout, setRectangle},
      {"get_rectangle", 0, 0, Builtin::Anywhere, getRectangle},
      {"set_tile_code", 2, 4, Builtin::InLayout, setTileCode},
      {"export_name", 2, 3, Builtin::InLayout, exportName},
      {"export_symbol", 1, 2, Builtin::InComptimeBlock, exportSymbol}};
  return table;
}
