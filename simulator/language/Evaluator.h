// Gives CSL its meaning. One walk over the syntax tree checks types, computes
// what is known at compile time and emits bytecode for the rest. As in cslc, a
// declaration is looked at only when something uses it.
#ifndef STENCIL_SIMULATOR_LANGUAGE_EVALUATOR_H
#define STENCIL_SIMULATOR_LANGUAGE_EVALUATOR_H

#include "simulator/language/Compilation.h"
#include "simulator/language/Emitter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace cslsim {

struct Module;

struct Global {
  const Node *declaration = nullptr;
  Module *module = nullptr;
  enum State : uint8_t { Unvisited, Visiting, Ready } state = Unvisited;
  const Type *type = nullptr;
  /// The value of a constant, or what a variable starts with.
  Value value;
  std::optional<Pointer> address;

  bool isVariable() const {
    return declaration->kind == NodeKind::Variable && !declaration->isConst &&
           !declaration->isParam;
  }
};

struct Module {
  const Node *file = nullptr;
  /// The struct of parameters, and where it was given.
  Value parameters;
  Location at;
  /// What its variables' symbol names start with.
  std::string prefix;
  unsigned depth = 0;
  /// By the address of the name.
  llvm::DenseMap<const char *, Global> globals;
};

struct Function {
  const Node *declaration = nullptr;
  Module *module = nullptr;
  const Type *type = nullptr;
  /// The routine for each tuple of comptime arguments and run-time types.
  std::unordered_map<Value, unsigned, ValueHash> instances;
  /// Comptime calls that had no effect, by the hash of their arguments.
  struct Result {
    llvm::SmallVector<Value, 4> arguments;
    Value value;
  };
  std::unordered_map<size_t, Result> results;
  bool hasEffects = false;
  /// The id that it is bound to as a local or data task.
  Value taskId;

  ArrayRef<const Node *> parameters() const { return declaration->from(3); }
};

/// Something that can be read, and perhaps assigned or addressed.
struct LValue {
  enum Form : uint8_t { Temporary, Constant, Slot, Variable, Memory };
  Form form = Temporary;
  const Type *type = nullptr;
  /// The value itself; for Memory, a pointer.
  Value value;
  bool isConst = true;
  /// Slot: the comptime variable among the locals, and the way to its part.
  size_t local = 0;
  std::vector<int64_t> path;
  /// Memory: `index * scale` bytes are still to be added, if there is an index.
  Value index;
  int64_t scale = 0;
  /// Temporary or Constant: the global that this is a part of, and where.
  Global *global = nullptr;
  int64_t offset = 0;
};

/// A register that a comptime block sets; compiled once every task is bound.
using StartupAction = std::function<void()>;

class Evaluator {
public:
  enum class Context : uint8_t { Declaration, Layout, ComptimeBlock };

  Evaluator(Compilation &compilation, Tile &tile);

  // Modules.cpp.
  void evaluateLayout(const Node &file, const Value &parameters);
  void evaluateTile(TileRequest &tileRequest);
  Module &import(const Node &file, Value parameters, Location at);
  Global &resolve(Global &global);
  Pointer addressOf(Global &global);
  /// The global that a name or a module's member stands for, or null.
  Global *findGlobal(const Node &node);

  // Expressions.cpp. `hint` is the type that the result will be coerced to.
  Value evaluate(const Node &node, const Type *hint = nullptr);
  Value evaluateAs(const Node &node, const Type *type) {
    return coerce(evaluate(node, type), type, node.at);
  }
  /// Fails unless the value is known at compile time.
  Value evaluateKnown(const Node &node, const Type *type = nullptr);
  Value evaluateComptime(const Node &node, const Type *hint = nullptr);
  int64_t evaluateInteger(const Node &node);
  StringRef evaluateString(const Node &node);
  const Type *evaluateType(const Node &node);
  const Type *typeOf(const Node &node);
  Value makeStruct(ArrayRef<std::pair<StringRef, Value>> fields);
  Value makeTuple(std::vector<Value> elements);

  // Coercion.cpp.
  Value coerce(Value value, const Type *type, Location at);
  /// The type that values of both can be coerced to, or null.
  const Type *peerType(const Type *a, const Type *b);
  Value convert(const Value &value, const Type *type, Location at);

  // Operators.cpp.
  Value applyOperator(Operator op, Value left, Value right, Location at);
  /// Folds a pure instruction if its operands are known, or else emits it.
  Value compute(Instruction instruction, const Type *type, const Value &a,
                const Value &b, Location at);
  /// Computes on f16 operands through f32, which rounds correctly.
  Value computeFloat(const Instruction &instruction, const Type *type,
                     const Value &a, const Value &b, Location at);

  // LValues.cpp.
  LValue evaluatePlace(const Node &node);
  LValue memberOf(LValue base, StringRef name, Location at);
  LValue pointee(const Value &pointer, const Type *type);
  Value read(const LValue &place, Location at);
  void write(const LValue &place, const Value &value, Location at);
  Value addressOf(const LValue &place, Location at);

  // Calls.cpp.
  Value call(const Value &callee, ArrayRef<Value> arguments, Location at);
  /// The routine of a function that is not generic.
  unsigned routineOf(Function &function, Location at);

  Value voidValue() const { return Value::known(types.get(Kind::Void), 0); }
  Value boolean(bool value) const {
    return Value::known(types.get(Kind::Bool), value);
  }
  Value integer(int64_t value) const {
    return Value::known(types.get(Kind::ComptimeInt), value);
  }
  Value typeValue(const Type *type) const {
    return Value::of(types.get(Kind::Type), type);
  }
  bool isComptime() const { return !code; }
  void warn(Location at, StringRef rule, const Twine &message) {
    compilation.image.warnings.add(at, rule, message);
  }

  Compilation &compilation;
  TypeTable &types;
  const ChipFacts &chip;
  Tile &tile;
  TileBuilder builder;
  /// Null while evaluating at compile time.
  Emitter *code = nullptr;
  Context context = Context::Declaration;
  /// Counts builtins with an effect, whose callers must not be remembered.
  uint64_t effects = 0;

  // What the builtins have gathered about the tile.
  TileRequest *request = nullptr;
  std::vector<StartupAction> startupActions;
  std::array<Location, taskIdCount> taskAt{}, controlTaskAt{};
  uint64_t explicitlyUnblocked = 0;
  uint8_t initialisedInputs = 0, initialisedOutputs = 0;
  bool hasControlTaskTable = false;
  std::optional<Location> teardownHandlerAt;
  /// Ids that must turn out to be bound to a local task.
  std::vector<std::pair<unsigned, Location>> activatedIds;

private:
  struct Local {
    StringRef name;
    LValue::Form form;
    const Type *type;
    Value value;
    unsigned branchDepth;
  };

  /// Where a jump leaves for the end of a construct, and the value it brings.
  struct Exit {
    size_t jump;
    Value value;
    Location at;
  };

  /// What `break`, `continue` and `return` can name.
  struct Target {
    enum Role : uint8_t { Loop, Block, Call, CompiledFunction } role;
    StringRef label;
    bool isComptime;
    const Type *type = nullptr;
    Value result;
    std::vector<Exit> exits;
    std::vector<size_t> continues;
    Target *outer = nullptr;
  };

  struct Frame {
    Module *module = nullptr;
    size_t firstLocal = 0;
    const Node *function = nullptr;
    Target *target = nullptr;
  };

  /// Forgets the locals that are declared while it lives.
  class Scope {
  public:
    explicit Scope(Evaluator &evaluator)
        : evaluator(evaluator), count(evaluator.locals.size()),
          first(evaluator.firstInScope, count) {}
    ~Scope() { evaluator.locals.resize(count); }

  private:
    Evaluator &evaluator;
    size_t count;
    llvm::SaveAndRestore<size_t> first;
  };

  /// Evaluates in a module, out of sight of the current locals.
  class FrameScope : Scope {
  public:
    FrameScope(Evaluator &evaluator, Module *module, const Node *function)
        : Scope(evaluator),
          frame(evaluator.frame, {module, evaluator.locals.size(), function}) {}

  private:
    llvm::SaveAndRestore<Frame> frame;
  };

  class TargetScope {
  public:
    TargetScope(Evaluator &evaluator, Target &target)
        : current(evaluator.frame.target, &target) {
      target.outer = current.get();
    }

  private:
    llvm::SaveAndRestore<Target *> current;
  };

  struct PendingRoutine {
    Function *function;
    /// Known values, or placeholders for the registers of the others.
    llvm::SmallVector<Value, 4> parameters;
    const Type *result;
    unsigned routine;
    Location at;
  };

  Value noReturn() const { return Value::known(types.get(Kind::NoReturn), 0); }

  // Modules.cpp.
  void evaluateBlocks(NodeKind kind, Module &module);
  void evaluateComptimeBlocks();
  void resolveVariable(Global &global);
  Global &definitionOf(const Global &external);
  void checkDeclaredName(const Node &node);
  int64_t evaluateAlignment(const Node &variable);
  void finishTasks();

  // Expressions.cpp.
  Value dispatch(const Node &node, const Type *hint);
  Value evaluateBuiltin(const Node &node);
  Value evaluateLiteral(const Node &node, const Type *hint);
  Value evaluateArrayLiteral(const Node &node, const Type *type);
  Value evaluateTensorAccess(const Node &node);
  const Type *evaluateTypeSyntax(const Node &node);
  const Type *evaluateEnum(const Node &node);

  // Coercion.cpp.
  bool widens(const Type *from, const Type *to) const;
  bool pointerCoerces(const Type *from, const Type *to) const;
  std::optional<Value> coerceStruct(const Value &value, const Type *type,
                                    Location at);

  // Operators.cpp.
  Value evaluateUnary(const Node &node);
  Value evaluateLogical(const Node &node);
  Value shift(Operator op, Value left, const Value &right, Location at);
  Value compare(Operator op, Value left, Value right, Location at);

  // LValues.cpp.
  Local *findLocal(StringRef name);
  LValue placeOfName(const Node &node);
  LValue placeOf(Global &global);
  LValue partOf(LValue base, int64_t index, Location at);
  LValue evaluateIndex(const Node &node);
  LValue advance(LValue place, const Value &index, int64_t scale, Location at);
  LValue inMemory(const LValue &place, Location at);
  LValue allocateLocal(StringRef name, const Type *type, int64_t alignment,
                       Location at);
  Value readConstant(Pointer pointer, const Type *type, Location at);
  void writeSlot(const LValue &place, const Value &value, Location at);
  Value evaluateAssignment(const Node &node);

  // Statements.cpp.
  void bind(const Node &name, LValue::Form form, const Type *type, Value value);
  void bindConstant(const Node &name, Value value);
  Value declare(const Node &node);
  void checkLabel(const Node &node) const;
  Value evaluateBlock(const Node &node, const Type *hint);
  Value evaluateIf(const Node &node, const Type *hint);
  Value evaluateSwitch(const Node &node, const Type *hint);
  Value evaluateJump(const Node &node);
  void addExit(std::vector<Exit> &exits, Value value, Location at);
  Value join(std::vector<Exit> &exits, const Type *hint);
  /// The value of a block or call whose body gave `last`.
  Value leave(Target &target, const Value &last, Location at);

  // Loops.cpp.
  Value evaluateWhile(const Node &node);
  Value evaluateFor(const Node &node);
  void bindLoopVariables(const Node &loop, Value element, Value index);
  /// Whether a comptime loop goes on after this run of its body.
  bool iterate(Target &loop, const Node &body);
  Value finishComptimeLoop();
  void emitLoopBody(Target &loop, const Node &body);
  Value closeLoop(Target &loop, int32_t top, Location at);
  Value unrollFor(const Node &node, const LValue &sequence);
  Value emitFor(const Node &node, const LValue &sequence);

  // Calls.cpp.
  Value makeFunction(const Node &declaration, Module &module);
  Value evaluateCall(const Node &node);
  const Type *bindArguments(Function &function,
                            llvm::SmallVectorImpl<Value> &arguments,
                            Location at);
  Value callAtComptime(Function &function, ArrayRef<Value> arguments,
                       Location at);
  Value expand(Function &function, const Type *result, Location at);
  unsigned instantiate(Function &function, ArrayRef<Value> arguments,
                       const Type *result, Location at);
  Value emitCall(Instruction instruction, ArrayRef<Value> arguments,
                 const Type *result, Location at);
  void emitReturn(const Value &value, Location at);
  void compileRoutine(const PendingRoutine &pending);

  std::deque<Module> modules;
  std::deque<Function> functions;
  std::deque<PendingRoutine> pendingRoutines;
  std::vector<Local> locals;
  size_t firstInScope = 0;
  Frame frame;
  /// The global whose initialiser is being evaluated.
  const Global *initialising = nullptr;
  unsigned depth = 0;
  /// How many run-time branches and loops enclose the current code.
  unsigned branchDepth = 0;
  /// Where a comptime jump is heading.
  Target *unwinding = nullptr;
  bool isContinuing = false;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_EVALUATOR_H
