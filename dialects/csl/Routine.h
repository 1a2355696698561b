// How a function of the CSL library is declared. The declarations are in
// library/, and the functions in backend/library.
#ifndef STENCIL_DIALECTS_CSL_ROUTINE_H
#define STENCIL_DIALECTS_CSL_ROUTINE_H

#include "dialects/csl/Csl.h"
#include "dialects/csl/Resources.h"

namespace csl {

/// The way that data travels on a channel.
enum Heading : unsigned { East, West, South, North };
constexpr llvm::StringLiteral kHeadingNames[] = {"east", "west", "south",
                                                 "north"};

enum class ValueKind {
  /// A constant index. It is no parameter in CSL, but picks the instance of
  /// channel.csl, and so comes first.
  Heading,
  /// A constant index, since MLIR's integers are printed as signed.
  U16,
  Bool,
  I16,
  I32,
  F16,
  F32,
  /// CSL has no such type, and holds its bits in a u64.
  F64,
  /// Two floats that stand for their sum, with the larger in the upper half of
  /// an i64.
  Pair,
  /// A mem1d DSD. A view stands for any DSD until memory is allocated.
  I16Vector,
  F32Vector,
  /// A DSD of any rank and element.
  Elements,
  /// A global array, passed by address.
  I16Table,
  F32Table,
  /// A function of a chunk's offset; the call's region until it is outlined.
  Callback,
  /// The rest of the kernel; absent until it is outlined. It comes last.
  Continuation
};

/// How CSL spells the type.
llvm::StringRef spellingOf(ValueKind kind);
/// The MLIR type of a scalar; null for any other kind.
mlir::Type scalarTypeOf(ValueKind kind, mlir::MLIRContext *context);

struct Parameter {
  llvm::StringLiteral name;
  ValueKind kind;
  /// CSL compiles the routine once for each value.
  bool isComptime = false;
  /// What the routine also needs unless this argument is false or 0.
  std::optional<Service> needs;
};
constexpr bool kComptime = true;

/// Adds up what one call takes on an inner PE, waits included. A routine says
/// what it does; the cost model knows how long each of those things takes.
class Meter {
public:
  enum Overhead { Instruction, Call, LoopTurn, Task, Descriptor, Wait };
  /// An operand of `operate` that is sent or received.
  static constexpr llvm::StringLiteral kFabric = "<fabric>";

  Meter(const stencil::TargetFacts &facts, std::array<int64_t, 2> fabric)
      : facts(facts), fabric(fabric) {}
  virtual ~Meter() = default;

  /// An integer argument; 0 if it is not known.
  virtual int64_t number(llvm::StringRef parameter) const = 0;
  /// Runs a DSD operation whose operands are parameters, or kFabric for as many
  /// as `wavelets`. Gives the cycles of one run.
  virtual double operate(Builtin kind, llvm::ArrayRef<llvm::StringRef> operands,
                         int64_t wavelets, double times = 1) = 0;
  /// Charges for `overhead`, `times` over. A Wait is one cycle.
  virtual void spend(Overhead overhead, double times = 1) = 0;
  virtual void runCallback(double times) = 0;

  /// From a wavelet's leaving one PE to its use on the next.
  double crossing() const {
    constexpr int64_t kRampCycles = 2;
    return double(2 * kRampCycles + facts.hopCycles);
  }

  const stencil::TargetFacts &facts;
  const std::array<int64_t, 2> fabric;
};

struct Routine {
  /// "FILE.FUNCTION", for that function of backend/library/FILE.csl.
  llvm::StringLiteral name;
  /// The module that imports the file, unless pe.csl does.
  llvm::StringRef within;
  std::initializer_list<Parameter> parameters;
  /// A routine with a result has no other effect.
  std::optional<ValueKind> result;
  /// An allowance for each copy of its code.
  int64_t codeBytes = 0;
  Services services;
  /// The scalar instructions of a call, and the rest of its cost, if any.
  double cycles = 0;
  void (*cost)(Meter &) = nullptr;

  llvm::StringRef file() const { return name.split('.').first; }
  llvm::StringRef function() const { return name.split('.').second; }
  /// Whether all PEs must call it together.
  bool isCollective() const { return !result; }
  unsigned positionOf(llvm::StringRef parameter) const;
  void measure(Meter &meter) const;
};

llvm::ArrayRef<const Routine *> allRoutines();
/// Null if there is none.
const Routine *findRoutine(llvm::StringRef name);

/// What the calls in `root` need between them.
Services servicesOf(mlir::Operation *root);
/// The allowance for the library's code that the calls in `root` bring.
int64_t libraryBytesOf(mlir::Operation *root);

} // namespace csl

#endif // STENCIL_DIALECTS_CSL_ROUTINE_H
