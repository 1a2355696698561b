// The table of builtins, and what their implementations share.
#ifndef STENCIL_SIMULATOR_LANGUAGE_BUILTINS_H
#define STENCIL_SIMULATOR_LANGUAGE_BUILTINS_H

#include "simulator/language/Evaluator.h"

namespace cslsim {

struct Builtin {
  /// Where a call may be evaluated.
  enum Use : uint8_t {
    Anywhere,
    InLayout,
    InComptimeBlock,
    AtRunTime,
    InComptimeBlockOrAtRunTime
  };
  llvm::StringLiteral name;
  uint8_t leastArguments, mostArguments;
  Use use;
  Value (*evaluate)(Evaluator &, const Node &call);
};

constexpr uint8_t anyNumber = UINT8_MAX;

ArrayRef<Builtin> generalBuiltins();
ArrayRef<Builtin> layoutBuiltins();
ArrayRef<Builtin> routeBuiltins();
ArrayRef<Builtin> taskBuiltins();
ArrayRef<Builtin> descriptorBuiltins();
ArrayRef<Builtin> operationBuiltins();
/// Their names start with `sim_`, and only the libraries may call them.
ArrayRef<Builtin> intrinsics();
/// Stands for every VectorBuiltin.
const Builtin &vectorOperation();

/// Reads a struct of settings, and rejects those that nobody asked for.
class SettingsReader {
public:
  SettingsReader(Evaluator &evaluator, Value value, Location at);

  /// Null if the field is absent.
  const Value *find(StringRef name);
  const Value &require(StringRef name);
  std::optional<Value> get(StringRef name, const Type *type);
  std::optional<Value> known(StringRef name, const Type *type);
  bool flag(StringRef name);
  /// For a field of the form `.{ .choice = true }`, the index of the choice.
  std::optional<unsigned> choice(StringRef name,
                                 std::initializer_list<StringRef> choices);
  /// Whether `.priority` ranks above the main thread.
  bool isUrgent();
  void rejectNotModelled(std::initializer_list<StringRef> names);
  void finish() const;

  Evaluator &evaluator;
  Location at;

private:
  Value value;
  llvm::SmallVector<bool, 16> isUsed;
};

/// The index of the PE that the first two arguments name.
int64_t evaluatePe(Evaluator &evaluator, const Node &call);
/// The id that `value` activates: a local task id, or a task bound to one.
Value activationId(Evaluator &evaluator, const Value &value, Location at);
/// The id that `value` blocks or unblocks.
Value blockingId(Evaluator &evaluator, const Value &value, Location at);
/// Warns that the program uses something that memcpy has taken.
void warnReserved(Evaluator &evaluator, Location at, const Twine &resource);
/// How a payload or the arguments of a launch reach a function.
Task taskOf(Evaluator &evaluator, Function &function, Location at);

} // namespace cslsim

#endif // STENCIL_SIMULATOR_LANGUAGE_BUILTINS_H
