// Modules, their globals and the top-level blocks.
#include "simulator/language/Evaluator.h"

using namespace cslsim;
using llvm::SaveAndRestore;

constexpr unsigned importDepthLimit = 64, moduleLimit = 1 << 14;

Evaluator::Evaluator(Compilation &compilation, Tile &tile)
    : compilation(compilation), types(compilation.types),
      chip(compilation.chip), tile(tile), builder(tile) {}

void Evaluator::checkDeclaredName(const Node &node) {
  // Cerebras's documents name variables after these two types.
  if (node.lastType || node.name == "xdsr" || node.name == "sr")
    return;
  if (compilation.predefined(node.name, node.at))
    fail(node.at, "'" + node.name + "' is a name of the language");
  node.lastType = types.get(Kind::Void);
}

Module &Evaluator::import(const Node &file, Value parameters, Location at) {
  if (!parameters.is(Kind::Struct) ||
      (parameters.type->isTuple() && parameters.type->count > 0))
    fail(at, "expected a struct of parameters, got '" + parameters.type->name +
                 "'");
  unsigned importDepth = frame.module ? frame.module->depth + 1 : 0;
  if (importDepth > importDepthLimit || modules.size() == moduleLimit)
    fail(at, formatv("imports may nest {0} levels deep and make {1} modules",
                     importDepthLimit, moduleLimit));
  Module &module = modules.emplace_back();
  module.file = &file;
  module.parameters = std::move(parameters);
  module.at = at;
  module.depth = importDepth;
  if (initialising)
    module.prefix =
        frame.module->prefix + initialising->declaration->name.str() + ".";

  for (const Node *node : file.operands) {
    if (node->kind != NodeKind::Variable && node->kind != NodeKind::Function)
      continue;
    checkDeclaredName(*node);
    if (!module.globals.try_emplace(node->name.data(), Global{node, &module})
             .second)
      fail(node->at, "'" + node->name + "' is declared twice");
  }
  for (const Field &field : module.parameters.type->fields) {
    auto found = module.globals.find(field.name.begin());
    if (found == module.globals.end() || !found->second.declaration->isParam)
      warn(at.file ? at : file.at, "unknown-parameter",
           "'" + file.at.file->name + "' has no parameter '" + field.name +
               "'");
  }
  return module;
}

int64_t Evaluator::evaluateAlignment(const Node &variable) {
  if (!variable.operands[1])
    return 1;
  int64_t alignment = evaluateInteger(variable[1]);
  if (alignment <= 0 || alignment > peMemoryBytes ||
      !llvm::isPowerOf2_64(alignment))
    fail(variable[1].at,
         "an alignment must be a power of two within a PE's memory");
  return alignment;
}

void Evaluator::resolveVariable(Global &global) {
  const Node &node = *global.declaration;
  const Type *type = node.isColor       ? types.get(Kind::Color)
                     : node.operands[0] ? evaluateType(node[0])
                                        : nullptr;
  const Value *given =
      node.isParam ? global.module->parameters.field(node.name) : nullptr;
  if (given) {
    try {
      global.value = type ? coerce(*given, type, node.at) : *given;
    } catch (Failure &failure) {
      failure.note(global.module->at, "the parameter is given here");
      throw;
    }
  } else if (node.operands[2]) {
    global.value = type ? evaluateAs(node[2], type) : evaluate(node[2]);
  } else if (node.isParam) {
    fail(node.at, "the parameter '" + node.name + "' has no value");
  }
  global.type = global.value.type ? global.value.type : type;
  if (global.isVariable() && global.type->isComptimeOnly)
    fail(node.at, "a global variable cannot have the comptime type '" +
                      global.type->name + "'");
}

Global &Evaluator::resolve(Global &global) {
  if (global.state == Global::Ready)
    return global;
  const Node &node = *global.declaration;
  if (global.state == Global::Visiting)
    fail(node.at, "'" + node.name + "' depends on itself");
  global.state = Global::Visiting;
  FrameScope scope(*this, global.module, nullptr);
  SaveAndRestore<Emitter *> comptime(code, nullptr);
  SaveAndRestore inDeclaration(context, Context::Declaration);
  SaveAndRestore<const Global *> current(initialising, &global);
  if (node.kind == NodeKind::Function) {
    global.value = makeFunction(node, *global.module);
    global.type = global.value.type;
  } else {
    resolveVariable(global);
  }
  global.state = Global::Ready;
  return global;
}

static bool isImport(const Node &node) {
  if (node.kind != NodeKind::Variable)
    return false;
  const Node *initialiser = node.operands[2];
  return initialiser && initialiser->kind == NodeKind::BuiltinCall &&
         initialiser->name == "import_module";
}

/// The exported variable that an `extern` one stands for.
Global &Evaluator::definitionOf(const Global &external) {
  const Node &wanted = *external.declaration;
  // The search appends the modules that it imports.
  for (size_t index = 0; index < modules.size(); ++index) {
    Module &module = modules[index];
    auto found = module.globals.find(wanted.name.begin());
    if (found != module.globals.end() && found->second.declaration->isExport) {
      Global &global = resolve(found->second);
      if (wanted.hasLinkName || global.declaration->hasLinkName)
        break;
      if (!global.isVariable() || global.type != external.type)
        fail(wanted.at, "'" + wanted.name + "' is exported at " +
                            global.declaration->at.str() + " as another type");
      return global;
    }
    for (const Node *node : module.file->operands)
      if (isImport(*node) &&
          module.globals[node->name.data()].state == Global::Unvisited)
        resolve(module.globals[node->name.data()]);
  }
  fail(wanted.at, "no module exports a variable '" + wanted.name +
                      "'; the simulator does not follow 'linkname'");
}

Pointer Evaluator::addressOf(Global &global) {
  if (!global.address && global.declaration->isExtern)
    global.address = addressOf(definitionOf(global));
  if (!global.address) {
    const Node &node = *global.declaration;
    FrameScope scope(*this, global.module, nullptr);
    SaveAndRestore<Emitter *> comptime(code, nullptr);
    global.address = builder.add(
        {.name = global.module->prefix + node.name.str(),
         .type = global.type,
         .initial = global.value,
         .alignment =
             node.kind == NodeKind::Variable ? evaluateAlignment(node) : 1,
         .isConstant = !global.isVariable()},
        node.at);
  }
  return *global.address;
}

Global *Evaluator::findGlobal(const Node &node) {
  Module *module = frame.module;
  if (node.kind == NodeKind::Member) {
    Value base = evaluate(node[0]);
    module = base.is(Kind::Module) ? &base.object<Module>() : nullptr;
  } else if (node.kind != NodeKind::Name || findLocal(node.name)) {
    return nullptr;
  }
  if (!module)
    return nullptr;
  auto found = module->globals.find(node.name.begin());
  return found == module->globals.end() ? nullptr : &resolve(found->second);
}

void Evaluator::evaluateBlocks(NodeKind kind, Module &module) {
  FrameScope scope(*this, &module, nullptr);
  SaveAndRestore inBlock(context, kind == NodeKind::Layout
                                      ? Context::Layout
                                      : Context::ComptimeBlock);
  for (const Node *node : module.file->operands)
    if (node->kind == kind)
      evaluate((*node)[0]);
}

/// An import takes effect, and an exported variable exists, even if unused.
static bool isEager(const Node &node) {
  return isImport(node) || (node.kind == NodeKind::Variable && node.isExport);
}

void Evaluator::evaluateComptimeBlocks() {
  // Evaluation appends the modules that it imports.
  for (size_t index = 0; index < modules.size(); ++index) {
    Module &module = modules[index];
    for (const Node *node : module.file->operands) {
      if (!isEager(*node))
        continue;
      Global &global = resolve(module.globals[node->name.data()]);
      if (node->isExport)
        builder.markUsed(addressOf(global));
    }
    evaluateBlocks(NodeKind::Comptime, module);
  }
}

void Evaluator::evaluateLayout(const Node &file, const Value &parameters) {
  auto blocks = llvm::count_if(file.operands, [](const Node *node) {
    return node->kind == NodeKind::Layout;
  });
  if (blocks != 1)
    fail(file.at, "expected one layout block, found " + Twine(blocks));
  evaluateBlocks(NodeKind::Layout, import(file, parameters, {}));
  if (!compilation.rectangleAt)
    fail(file.at, "the layout block never calls @set_rectangle");
  evaluateComptimeBlocks();
}

void Evaluator::finishTasks() {
  if (teardownHandlerAt && tile.tasks[teardownTaskId].kind != Task::Unbound)
    fail(*teardownHandlerAt,
         "a teardown handler needs the task id that is bound at " +
             taskAt[teardownTaskId].str());
  for (auto [id, at] : activatedIds)
    if (tile.tasks[id].kind != Task::Local)
      fail(at, "no local task is bound to the id " + Twine(id));
  for (unsigned id = 0; id < taskIdCount; ++id) {
    bool isBound = tile.tasks[id].kind != Task::Unbound;
    if (isBound && tile.controlTasks[id].kind != Task::Unbound &&
        !hasControlTaskTable)
      fail(controlTaskAt[id], "the task id " + Twine(id) +
                                  " is also bound at " + taskAt[id].str());
    // A channel without a data task lets no control wavelet through until it
    // is unblocked.
    if (!isBound && !(explicitlyUnblocked >> id & 1))
      tile.blocked |= uint64_t{1} << id;
  }
}

void Evaluator::evaluateTile(TileRequest &tileRequest) {
  request = &tileRequest;
  import(*request->file, request->parameters, request->at);
  evaluateComptimeBlocks();
  size_t moduleCount = modules.size();

  if (!startupActions.empty()) {
    tile.startup = tile.routines.size();
    Emitter emitter(
        tile.routines.emplace_back(CompiledFunction{"start-up", request->at}),
        &builder);
    SaveAndRestore emitting(code, &emitter);
    for (const StartupAction &action : startupActions)
      action();
    emitReturn(voidValue(), request->at);
  }
  for (; !pendingRoutines.empty(); pendingRoutines.pop_front())
    compileRoutine(pendingRoutines.front());
  for (size_t late = moduleCount; late < modules.size(); ++late)
    for (const Node *node : modules[late].file->operands)
      if (node->kind == NodeKind::Comptime)
        failNotModelled(modules[late].at,
                        "comptime blocks in a module that is not imported "
                        "directly by a global constant");
  finishTasks();
  builder.finish(compilation.options.memcpy ? chip.memcpyBytes : 0,
                 request->file->at);
}
