// STENCIL_CHECK: compares what the device gave with what the original code did.
//
// A value first has to agree relative to its own size. But a residual, or a
// field that is zero by symmetry, holds only the rounding errors of the larger
// data that went into it. How large those are is measured: the device runs
// again with the last digits of the data changed.
#ifndef STENCIL_RUNTIME_CHECK_H
#define STENCIL_RUNTIME_CHECK_H

#include "runtime/HostArray.h"

namespace stencil::runtime {

struct Tolerance {
  double relative = 1e-4;
  /// Added to a value's own magnitude, so that one near zero can agree.
  double typical = 0;
  /// The difference that rounding alone explains.
  double noise = 0;
  /// Whether a double has more digits on the device than a float.
  bool hasPairs = false;

  /// Both are the bytes of a value of `type`.
  bool admits(HostType type, uint64_t expected, uint64_t actual) const;
};

class Comparison {
public:
  /// Runs the kernel on other data. Gives nothing if that fails.
  using Rerun = std::function<std::optional<LaunchData>(const LaunchData &)>;

  /// `arrays` hold what the original code left.
  Comparison(llvm::ArrayRef<HostArray> arrays, llvm::ArrayRef<Scalar> inputs,
             const LaunchData &sent, const LaunchData &received,
             std::optional<double> relativeTolerance, Rerun rerun)
      : arrays(arrays), inputs(inputs), sent(sent), received(received),
        relativeTolerance(relativeTolerance), rerun(std::move(rerun)) {}

  /// Fails with the first element that differs.
  llvm::Error compareArray(const HostArray &array);
  /// `valueIn` gives the bytes of the scalar as a run left it.
  llvm::Error
  compareScalar(llvm::StringRef name, HostType type, uint64_t expected,
                llvm::function_ref<uint64_t(const LaunchData &)> valueIn);

private:
  /// How the data is changed for a rerun.
  enum class Nudge {
    /// Up or down at random, which changes how operations round.
    Scattered,
    /// All upwards, so that a sum moves with the magnitudes of its terms.
    Upwards,
    /// Round numbers and scalars too. These may be flags or limits, so this is
    /// a last resort.
    Everything
  };
  /// The magnitudes of the floats that went into the kernel or came out.
  struct Scale {
    /// The largest in the arrays, and the largest in the arrays and scalars.
    double largest = 0, largestOfAll = 0;
    /// The greatest sum of magnitudes that any array has.
    double total = 0;
  };

  const std::optional<LaunchData> &nudgedRun(Nudge nudge);
  const Scale &scale();
  /// The positions among the input words of those that are floats.
  std::vector<size_t> floatInputs() const;
  double scalarTypical();
  Tolerance toleranceFor(HostType type, double typical) const;
  /// `distanceTo` says how far a rerun moved the values in question. If none
  /// does, the noise is `blindGuess`.
  double noiseOf(const Tolerance &tolerance,
                 llvm::function_ref<double(const LaunchData &)> distanceTo,
                 double blindGuess);

  llvm::ArrayRef<HostArray> arrays;
  llvm::ArrayRef<Scalar> inputs;
  const LaunchData &sent, &received;
  std::optional<double> relativeTolerance;
  Rerun rerun;
  std::map<Nudge, std::optional<LaunchData>> reruns;
  std::optional<Scale> knownScale;
  std::optional<double> knownScalarTypical;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_CHECK_H
