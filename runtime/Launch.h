// One run of a kernel, from its arguments to its results.
#ifndef STENCIL_RUNTIME_LAUNCH_H
#define STENCIL_RUNTIME_LAUNCH_H

#include "runtime/Check.h"
#include "runtime/Dialogue.h"
#include "runtime/Environment.h"
#include "runtime/KernelStore.h"
#include "runtime/Overlap.h"
#include "runtime/PairRange.h"
#include "runtime/Touches.h"

#include <mutex>
#include <variant>

namespace stencil::runtime {

/// Where the original code will leave a value.
struct Watch {
  const volatile void *address = nullptr;
  /// Null unless the value is inside a container.
  __stencil_reader *read = nullptr;
};

using Reply = std::variant<int64_t, double>;

/// What one run of a host statement gave to the rest of the region.
struct StatementOutcome {
  /// Negative for whichever statement gives something next.
  int64_t number = 0;
  std::map<int64_t, Reply> replies;
  Changes changes;
};

/// What the original code does, for STENCIL_CHECK.
struct Observations {
  std::map<int64_t, std::variant<Watch, double, const void *>> results;
  /// By where its elements were, the container that will hold an array.
  std::map<const void *, Watch> arrays;
  std::deque<StatementOutcome> outcomes;
};

/// Of an integer, an offset or a float from the device.
double numberOf(TypedValue value);

class Launch {
public:
  Launch(const __stencil_kernel &embedded, Environment environment)
      : embedded(embedded), environment(std::move(environment)) {}

  ~Launch() { release(); }

  /// Runs the kernel up to its next host statement. Null once there is none.
  llvm::Expected<const HostStatement *> next();
  /// Whether the program is in the statement that `next` gave.
  bool isAtStatement() const { return statement != nullptr; }
  llvm::Expected<TypedValue> value(int64_t position) const;
  llvm::Expected<void *> bufferValue(int64_t position) const;
  /// Null unless the kernel holds that row of a table of pointers.
  const char *rowOf(const void *table, llvm::ArrayRef<int64_t> index) const;
  llvm::Error give(int64_t position, Reply number);
  llvm::Error touch(const Touch &touch);
  llvm::Error touchAll();
  llvm::Error fetch();
  llvm::Error writeBack();
  /// Gives up the kernel at its current host statement, and copies the arrays
  /// back.
  llvm::Error abandon();
  /// Under STENCIL_CHECK, takes what `give` and `touch` say next as the outcome
  /// of that statement. False if the kernel has no use for it.
  bool record(int64_t number);
  /// For a failure: what the host statements have done, if anything.
  std::string describeProgress() const;
  /// Lets other launches have the device.
  void release();

  /// Runs the kernel, or the rest of it, on copies of the arguments. Under
  /// STENCIL_CHECK, one that stops runs only in `compare`.
  llvm::Error run();
  /// Stores the written arrays in the user's memory.
  void commit() const;

  /// Of an integer or a float.
  llvm::Expected<double> numberResult(int64_t result) const;
  llvm::Expected<void *> bufferResult(int64_t result) const;

  /// Compares with what the original code has done since `run`.
  llvm::Error compare();

  const __stencil_kernel &embedded;
  const Environment environment;
  std::vector<std::variant<Buffer, int64_t, double>> arguments;
  Sizes sizes;
  std::vector<Variable> variables;
  Tables tables;
  /// The type of `char` in the kernel, if it is another in the program.
  std::optional<HostType> doubtfulChar;
  Observations original;
  /// By result, the pointers as the device left them.
  std::map<int64_t, const void *> devicePointers;

private:
  llvm::Error takeTurn();
  llvm::Error prepare();
  llvm::Error start();
  llvm::Error runAlone();
  llvm::Expected<LaunchData> replay(HostLink &link, const LaunchData &data,
                                    LaunchCosts &spent,
                                    uint64_t cycleLimit) const;
  std::optional<const void *> resolve(const void *pointer) const;
  void resolvePointers();
  llvm::Error bindArrays();
  llvm::Error convertInputs();
  llvm::Error checkChars() const;
  llvm::Error checkOutputs(llvm::ArrayRef<HostArray> held) const;
  llvm::Error report() const;
  llvm::Expected<const Scalar &> findResult(int64_t result) const;
  llvm::Expected<TypedValue> scalarAt(int64_t argument, llvm::StringRef name,
                                      HostType type) const;
  llvm::Expected<std::vector<TypedValue>> evaluateFormulas() const;
  const Buffer *bufferAt(int64_t argument) const;
  std::optional<LaunchData> rerun(const LaunchData &other) const;
  llvm::Error compareResult(size_t position, Comparison &comparison) const;

  const Kernel *kernel = nullptr;
  std::vector<HostArray> arrays;
  PairRange range;
  LaunchData sent, received;
  LaunchCosts costs;

  std::unique_lock<std::mutex> turn;
  std::optional<Dialogue> dialogue;
  std::optional<Touches> touches;
  const HostStatement *statement = nullptr, *lastRun = nullptr;
  uint64_t statementsRun = 0;
  bool hasEnded = false, hasMovedWindow = false;
  /// Whether the device waits for the original code, and has no results yet.
  bool isDeferred = false;
  StatementOutcome *recording = nullptr;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_LAUNCH_H
