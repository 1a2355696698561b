#include "report/Printers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::report;

static void printSweeps(const Report &report, raw_ostream &out) {
  out << "\nSweeps\n";
  for (const Sweep &sweep : report.sweeps) {
    out << formatv("  {0}: x {1} to {2}, y {3} to {4}\n",
                   positionOf(sweep.place), sweep.lower[0], sweep.upper[0] - 1,
                   sweep.lower[1], sweep.upper[1] - 1);
    for (const Read &read : sweep.reads)
      out << formatv("    reads {0} at {1}\n", printable(read.array),
                     offsetsOf(read));
    if (!sweep.writes.empty())
      out << "    writes " << printable(join(sweep.writes, ", ")) << "\n";
  }
}

static void printMemory(const Report &report, raw_ostream &out) {
  out << formatv("\nMemory: {0} of {1} bytes on each PE\n",
                 whole(report.bytes()),
                 whole(factsOf(report.chip).memoryBytes));
  for (const Allocation &array : report.arrays)
    out << formatv("  {0,8}  {1} ({2})\n", whole(array.bytes),
                   printable(array.name), layoutOf(array));
  for (const Allocation &overhead : report.overheads)
    out << formatv(
        "  {0,8}  {1}\n", whole(overhead.bytes),
        overhead.name +
            (overhead.name == "memcpy"
                 ? " (Cerebras's routines for copies to and from the host)"
                 : ""));
}

static void printSpeed(const Report &report, raw_ostream &out) {
  out << "\nSpeed. " << stepOf(report) << "\n";
  for (const auto &[label, figure] : figuresOf(report))
    out << formatv("  {0,-20}{1}\n", label, figure);
  out << "\nCycles of a step\n";
  for (auto [cycles, name] : zip_equal(report.step.cycles, kActivityNames))
    out << formatv("  {0,8}  {1}\n", whole(cycles), name.label);
}

static void printRun(const Report &report, raw_ostream &out) {
  out << "\nEnd to end. " << summaryOfRun(report) << "\n";
  for (const RunPart &part : partsOfRun(report))
    out << formatv("  {0,10}  {1}{2}{3}\n", secondsOf(part.seconds), part.key,
                   part.detail.empty() ? "" : ": ", part.detail);
  out << "\nBy line: cycles a step, and bytes copied in a launch\n";
  for (const LineCost &line : report.lines)
    out << formatv("  {0,8}  {1,15}  {2}: {3}\n",
                   whole(line.work.totalCycles()), whole(line.hostBytes),
                   positionOf(line.place), printable(line.place.text));
}

void report::printText(ArrayRef<Report> reports, raw_ostream &out) {
  for (const Report &report : reports) {
    out << "Kernel " << printable(report.kernel) << ": " << mappingOf(report)
        << "\n";
    printSweeps(report, out);
    printMemory(report, out);
    printSpeed(report, out);
    printRun(report, out);
    out << "\nLeft scalar" << (report.scalarStatements.empty() ? ": none" : "")
        << "\n";
    for (const auto &[place, reason, remedy] : report.scalarStatements) {
      out << "  " << positionOf(place) << ": " << reason << "\n";
      if (!place.text.empty())
        out << "    " << printable(place.text) << "\n";
    }
    out << "\n";
  }
  out << kCaveat << "\n";
}
