// What `--report` says of a kernel. docs/report.md gives the methods.
#ifndef STENCIL_REPORT_REPORT_H
#define STENCIL_REPORT_REPORT_H

#include "dialects/System.h"
#include "dialects/Target.h"
#include "lowering/model/Work.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace stencil::report {

using model::Pair, model::Work;

/// The link to the host; docs/report.md gives the sources.
constexpr double kLoadSeconds = 80;
constexpr double kBytesInPerSecond = 5.2e9, kBytesOutPerSecond = 1.9e9;
constexpr double kChannelBytesPerSecond = 0.875e9;
/// Stands in for a number of steps that only the run knows.
constexpr int64_t kAssumedSteps = 10000;

struct SourceLine {
  /// Empty if the IR has no location.
  std::string file;
  unsigned line = 0, column = 0;
  /// That line of the file, which is read only for printing.
  std::string text;
};

struct Read {
  std::string array;
  /// Along x, y and the first local axis that a loop runs over.
  std::vector<std::array<int64_t, 3>> offsets;
  /// Whether some access has no constant offset.
  bool isIrregular = false;
};

struct Sweep {
  SourceLine place;
  /// Its box in grid coordinates; the whole fabric where it runs everywhere.
  Pair lower, upper;
  std::vector<Read> reads;
  std::vector<std::string> writes;
};

struct Allocation {
  std::string name;
  int64_t bytes = 0;
  /// For an array of the user's: its whole shape, and its axes along x and y.
  std::vector<int64_t> shape, axes;
  /// Whether `shape` is that of a PE's own part of a list.
  bool isListed = false;
};

struct Bound {
  double arithmeticCycles = 0, wavelets = 0, sends = 0;
  /// Through the points of ordered sweeps that wait for each other.
  double chainCycles = 0;
  /// The work that is left out, since one result or halo can serve several
  /// points or steps where memory allows.
  double repeatedCycles = 0;

  /// Arithmetic can ride on an arrival, but a send holds the datapath.
  double cycles() const {
    return std::max(sends + std::max(arithmeticCycles, wavelets), chainCycles);
  }
};

struct ScalarStatement {
  SourceLine place;
  std::string reason, remedy;
};

struct LineCost {
  SourceLine place;
  /// With the calls that lead to it. It is valid only during the translation.
  std::optional<mlir::Location> location;
  bool isInSweep = false;
  /// In a step, and the part of that which combines or carries values over the
  /// wafer.
  Work work;
  double reductionCycles = 0;
  /// The part that exchanges with neighbours.
  double nearCycles = 0;
  /// Between the host and the wafer, in a launch.
  double hostBytes = 0;
};

struct Traffic {
  double bytesIn = 0, bytesOut = 0, stops = 0;
};

struct RunCost {
  int64_t steps = 0;
  Traffic traffic;
  /// The statements that would stop the kernel if a test of data let them run.
  int64_t uncountedStatements = 0;
  double copySeconds = 0, stopSeconds = 0, computeSeconds = 0;

  double seconds() const {
    return kLoadSeconds + copySeconds + stopSeconds + computeSeconds;
  }
};

struct Report {
  std::string kernel;
  Chip chip;
  Pair fabric, tile;
  std::vector<Sweep> sweeps;
  std::vector<Allocation> arrays;
  /// The rest of what a PE's memory holds.
  std::vector<Allocation> overheads;

  /// The loop whose turn is a step. Without one, a step is the whole launch.
  std::optional<SourceLine> timeLoop;
  /// Whether another loop has an unknown length, and so is counted once.
  bool hasOpenLoop = false;
  /// In a step, on the whole grid and on the busiest PE.
  double points = 0, pointsPerPe = 0;
  Work step;
  Bound bound;
  /// What even the best code takes to start a step's operations and exchanges.
  double startUpCycles = 0;
  /// The part of a step that is spent waiting in pipelines.
  double pipelineCycles = 0;
  /// What a launch takes beside its steps, and their number if it is constant.
  double otherCycles = 0;
  std::optional<int64_t> steps = 1;
  /// With the same tile on every PE of the wafer that the mapping can use.
  double waferPointsPerSecond = 0;
  std::vector<ScalarStatement> scalarStatements;
  /// In the order of the source.
  std::vector<LineCost> lines;
  RunCost run;

  int64_t bytes() const;
  double perPoint(double amount) const {
    return pointsPerPe > 0 ? amount / pointsPerPe : 0;
  }
};

/// One kernel's way through the compiler.
struct Translation {
  /// At the stencil and csl-stencil stages, and in `csl` before it is cut into
  /// tasks. Null for a form that the kernel came in past.
  mlir::ModuleOp raised, distributed, lowered;
  Chip chip;
  bool optimise, strictFloats;
  /// The PEs that the user allows, and whether the tile is the user's too.
  Pair fabric;
  bool isTileForced;
  /// Whether only the warnings are wanted, for which a rougher step will do.
  bool isBrief;
};

/// Fails, with a diagnostic at `loc`, if the kernel came in past the stencil
/// stage.
mlir::FailureOr<Report> describe(const Translation &kernel, mlir::Location loc);

/// Says what is left scalar as optimisation remarks.
void remarkOnScalarStatements(const Translation &kernel);

/// Warns at the costliest line if a step is far slower than its bound, or
/// leaves most PEs idle.
void warnOfCliffs(const Report &report, const Translation &kernel);

enum class Format { Text, Json, Html };

/// One document for all of the kernels.
void print(llvm::ArrayRef<Report> reports, Format format,
           llvm::raw_ostream &stream);

} // namespace stencil::report

#endif // STENCIL_REPORT_REPORT_H
