// One run of a kernel, from its arguments to its results.
#ifndef STENCIL_RUNTIME_LAUNCH_H
#define STENCIL_RUNTIME_LAUNCH_H

#include "runtime/Check.h"
#include "runtime/Environment.h"
#include "runtime/KernelStore.h"
#include "runtime/Overlap.h"

#include <variant>

namespace stencil::runtime {

/// Where the original code will leave a value.
struct Watch {
  const volatile void *address = nullptr;
  /// Null unless the value is inside a container.
  __stencil_reader *read = nullptr;
};

/// What the original code does, for STENCIL_CHECK.
struct Observations {
  std::map<int64_t, std::variant<Watch, double, const void *>> results;
  /// By where its elements were, the container that will hold an array.
  std::map<const void *, Watch> arrays;
};

class Launch {
public:
  Launch(const __stencil_kernel &embedded, Environment environment)
      : embedded(embedded), environment(std::move(environment)) {}

  /// Runs the kernel on copies of the arguments.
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
  llvm::Error bindArrays();
  llvm::Error convertInputs();
  llvm::Error checkChars() const;
  llvm::Error checkOutputs() const;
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
  LaunchData sent, received;
  LaunchCosts costs;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_LAUNCH_H
