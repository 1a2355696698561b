// Warnings for a kernel that is right, but far slower than it need be.
#include "report/Analyses.h"
#include "report/Printers.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::report;
using namespace stencil::model;

constexpr double kMostOverBound = 5, kLeastShareOfPes = 0.1;
/// A step that loses fewer cycles, about a microsecond, is not worth a word.
constexpr double kNegligibleCycles = 1000;

namespace {
struct Advice {
  std::string cause, remedy;
};
} // namespace

static Advice adviseOnScalarCode(const LineCost &line, const Report &report) {
  if (!line.isInSweep)
    return {"it runs outside the loops over the grid, one element at a time",
            "write it as a loop over the grid, in which each iteration stores "
            "to its own point"};
  // A loop's own cycles are charged to the line that it starts on.
  for (const ScalarStatement &statement : report.scalarStatements)
    if (statement.place.file == line.place.file &&
        statement.place.line >= line.place.line)
      return {"it runs one element at a time, because " + statement.reason,
              statement.remedy};
  return {"it runs one element at a time",
          "make each iteration of the innermost loop independent of the rest"};
}

static Advice adviseOn(const LineCost &line, const Report &report) {
  auto cycles = [&](Activity activity) { return line.work.cycles[activity]; };
  double moving = cycles(Transfers) + cycles(Latency);
  double vectors = cycles(Vector) + cycles(Clashes) + cycles(SetUp);
  if (report.pipelineCycles >= report.step.totalCycles() / 2)
    return {
        "each point waits for new values from the points before it",
        "if the method allows it, update the points in two colours; steps "
        "overlap if all sweep one way and no reduction stands between them"};
  if (line.nearCycles >= (line.work.totalCycles() - line.reductionCycles) / 2)
    return {"it exchanges much data with its neighbours",
            "a larger --tile has less edge for each point"};
  if (moving >= std::max(cycles(Scalar), vectors) / 2)
    return {"it waits for data from PEs that are not its neighbours",
            "index each distributed axis by a loop counter plus a constant, or "
            "keep that axis within a PE with --distribute"};
  if (cycles(Scalar) >= vectors)
    return adviseOnScalarCode(line, report);
  return {"its vectors are short or strided",
          "let the innermost loop run over a long axis with a stride of 1, and "
          "leave out --tile and --distribute"};
}

/// The PEs that the largest array could lie on.
static double usablePesOf(const Report &report, Pair fabric) {
  double most = 0;
  for (const Allocation &array : report.arrays) {
    std::vector<int64_t> axes = array.shape;
    axes.insert(axes.end(), kGridRank, 1);
    llvm::sort(axes, std::greater());
    if (axes[1] == 1)
      most = std::max(most, double(std::min(axes[0], fabric[0] * fabric[1])));
    else
      most = std::max(
          most, double(std::min(axes[0], std::max(fabric[0], fabric[1])) *
                       std::min(axes[1], std::min(fabric[0], fabric[1]))));
  }
  return most;
}

/// The same with only the axes that are distributed. Where that is as many, the
/// mapper has found larger tiles to be quicker.
static double reachablePesOf(const Report &report) {
  double most = 0;
  for (const Allocation &array : report.arrays) {
    double pes = 1;
    for (int64_t axis : array.axes)
      pes *= axis == kReplicated ? 1 : double(array.shape[axis]);
    most = std::max(most, pes);
  }
  return most;
}

void report::warnOfCliffs(const Report &report, const Translation &kernel) {
  auto avoidable = [](const LineCost &line) {
    return line.work.totalCycles() - line.reductionCycles;
  };
  if (!kernel.optimise || report.lines.empty())
    return;
  const LineCost &worst =
      *llvm::max_element(report.lines, [&](const auto &a, const auto &b) {
        return avoidable(a) < avoidable(b);
      });
  // Starting sweeps and summing over the wafer take time whatever the code.
  double excess = -report.startUpCycles - kNegligibleCycles;
  for (const LineCost &line : report.lines)
    excess += avoidable(line);
  if (excess <= 0)
    return;

  // Compare with all the arithmetic as written. Reusing results needs memory,
  // and the user could do nothing about a lack of that.
  Bound asWritten = report.bound;
  asWritten.arithmeticCycles += asWritten.repeatedCycles;
  double cycles = report.step.totalCycles(), bound = asWritten.cycles();
  auto pes = double(report.fabric[0] * report.fabric[1]);
  double usable = usablePesOf(report, kernel.fabric);
  if (excess > kMostOverBound * bound) {
    auto [cause, remedy] = adviseOn(worst, report);
    InFlightDiagnostic warning = emitWarning(*worst.location);
    warning << "a step is predicted to take " << whole(cycles)
            << " cycles, where " << whole(bound + report.startUpCycles)
            << " could do; this line takes " << whole(avoidable(worst))
            << ", since " << cause;
    warning.attachNote() << remedy;
  } else if (reachablePesOf(report) < kLeastShareOfPes * usable &&
             !kernel.isTileForced &&
             report.pointsPerPe * kLeastShareOfPes * usable > report.points) {
    InFlightDiagnostic warning = emitWarning(*worst.location);
    warning << "this kernel uses " << whole(pes)
            << " PEs, where its grid could "
            << "use " << whole(usable)
            << ", since its long axes are not both distributed";
    warning.attachNote()
        << "leave out --distribute; if it is not given, --distribute with the "
           "two longest axes tells what keeps them within a PE";
  }
}
