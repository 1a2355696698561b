// One run of a kernel, from its arguments to its results.
#ifndef STENCIL_RUNTIME_LAUNCH_H
#define STENCIL_RUNTIME_LAUNCH_H

#include "runtime/Check.h"
#include "runtime/Environment.h"
#include "runtime/Library.h"
#include "runtime/Overlap.h"

#include <variant>

namespace stencil::runtime {

/// What the original code left in the kernel's results.
struct Observations {
  struct Pointer {
    const void *value;
    int64_t unitBytes;
  };
  static constexpr int64_t kReturned = -1;
  /// By result. A scalar is known by its address or by its value.
  std::map<int64_t, const void *> addresses;
  std::map<int64_t, double> numbers;
  std::map<int64_t, Pointer> pointers;
};

class Launch {
public:
  Launch(const stencil_kernel &embedded, Environment environment)
      : embedded(embedded), environment(std::move(environment)) {}

  /// Runs the kernel on copies of the arguments.
  llvm::Error run();
  /// Stores the written arrays in the user's memory.
  void commit() const;

  /// Of an integer or a float.
  llvm::Expected<double> numberResult(int64_t result) const;
  llvm::Expected<void *> bufferResult(int64_t result) const;

  /// Compares with what the original code has done since `run`.
  llvm::Error compare() const;

  const stencil_kernel &embedded;
  const Environment environment;
  std::vector<std::variant<Buffer, int64_t, double>> arguments;
  Sizes sizes;
  std::vector<Variable> variables;
  Observations original;

private:
  llvm::Error bindArrays();
  llvm::Error convertInputs();
  llvm::Error checkOutputs() const;
  llvm::Error report(const Statistics &statistics) const;
  llvm::Expected<std::pair<const Scalar &, uint32_t>>
  findResult(int64_t result) const;
  const Buffer *bufferAt(int64_t argument) const;
  Tolerance scalarTolerance() const;
  llvm::Error comparePointer(int64_t result,
                             Observations::Pointer pointer) const;

  const Kernel *kernel = nullptr;
  std::vector<HostArray> arrays;
  Transfer transfer;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_LAUNCH_H
