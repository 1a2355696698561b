#include "report/Printers.h"

#include "dialects/stencil/Stencil.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::report;

std::string report::printable(StringRef text) {
  std::string valid = json::isUTF8(text) ? text.str() : json::fixUTF8(text);
  for (char &letter : valid)
    if (isASCII(letter) && !isPrint(letter))
      letter = ' ';
  return valid;
}

std::string report::whole(double number) {
  return formatv("{0:N}", std::llround(number));
}

std::string report::positionOf(const SourceLine &place) {
  if (place.file.empty())
    return "an unknown line";
  return formatv("{0}:{1}", printable(sys::path::filename(place.file)),
                 place.line);
}

std::string report::mappingOf(const Report &report) {
  return formatv("{0}x{1} PEs of {2}, each with a tile of {3}x{4}",
                 report.fabric[0], report.fabric[1],
                 report.chip == Chip::Wse2 ? "WSE-2" : "WSE-3", report.tile[0],
                 report.tile[1]);
}

std::string report::layoutOf(const Allocation &array) {
  std::string text = join(map_range(array.shape, itostr), "x");
  if (text.empty())
    text = "one value";
  if (array.isListed)
    return text + ", for the PE's own points";
  size_t length = text.size();
  for (auto [axis, dim] : zip_equal(array.axes, StringRef("xy")))
    if (axis != kReplicated)
      text += formatv(", axis {0} along {1}", axis, dim);
  return text.size() == length ? text + ", a copy on every PE" : text;
}

std::string report::stepOf(const Report &report) {
  std::string text = report.timeLoop
                         ? "A step is one iteration of the loop at " +
                               positionOf(*report.timeLoop)
                         : "A step is the whole launch";
  if (report.hasOpenLoop)
    text += "; another loop, of unknown length, is counted once";
  return text + ".";
}

std::string report::offsetsOf(const Read &read) {
  size_t count = read.offsets.size();
  std::string text = formatv("{0} point{1}", count, count == 1 ? "" : "s");
  if (!read.isIrregular)
    return text;
  return count ? text + " and computed positions" : "computed positions";
}

std::vector<std::pair<std::string, std::string>>
report::figuresOf(const Report &report) {
  double cycles = report.step.totalCycles(), bound = report.bound.cycles();
  std::vector<std::pair<std::string, std::string>> figures{
      {"points a step",
       formatv("{0} ({1} on the busiest PE)", whole(report.points),
               whole(report.pointsPerPe))},
      {"operations a point",
       formatv("{0:F1}", report.perPoint(report.step.operations))},
      {"wavelets a point",
       formatv("{0:F2} in, {1:F2} out", report.perPoint(report.step.waveletsIn),
               report.perPoint(report.step.waveletsOut))},
      {"cycles a step", whole(cycles)},
      {"lower bound",
       formatv("{0} (arithmetic {1}, wavelets in {2}, sends {3})", whole(bound),
               whole(report.bound.arithmeticCycles),
               whole(report.bound.wavelets), whole(report.bound.sends))}};
  if (report.bound.chainCycles > 0)
    figures.emplace_back("chain of points", whole(report.bound.chainCycles));
  if (bound > 0)
    figures.emplace_back("cycles over bound",
                         formatv("{0:F2}", cycles / bound));
  if (report.timeLoop)
    figures.emplace_back(
        "cycles a launch",
        report.steps
            ? whole(report.otherCycles + double(*report.steps) * cycles)
            : whole(report.otherCycles) + " and the steps");
  figures.emplace_back(
      "on the full wafer",
      formatv("{0:E2} points a second between copies, at an assumed {1} MHz",
              report.waferPointsPerSecond, whole(kClockHertz / 1e6)));
  return figures;
}

std::string report::secondsOf(double seconds) {
  return seconds < 100 ? formatv("{0:F4} s", seconds).str()
                       : whole(seconds) + " s";
}

std::vector<RunPart> report::partsOfRun(const Report &report) {
  const RunCost &run = report.run;
  std::string stops = whole(run.traffic.stops) + ", and the launch itself";
  if (int64_t count = run.uncountedStatements)
    stops += formatv("; not counting {0} statement{1} behind a test of data",
                     count, count == 1 ? "" : "s");
  return {{"load", "the load", kLoadSeconds,
           "once, unless another kernel runs in between"},
          {"copies", "the copies", run.copySeconds,
           formatv("{0} bytes in, {1} out", whole(run.traffic.bytesIn),
                   whole(run.traffic.bytesOut))},
          {"stops", "the stops", run.stopSeconds, stops},
          {"compute", "the computing", run.computeSeconds, ""}};
}

RunPart report::largestOf(ArrayRef<RunPart> parts) {
  return *max_element(parts, [](const RunPart &a, const RunPart &b) {
    return a.seconds < b.seconds;
  });
}

std::string report::summaryOfRun(const Report &report) {
  const RunCost &run = report.run;
  std::vector<RunPart> parts = partsOfRun(report);
  std::string text = "A launch";
  if (report.timeLoop)
    text += formatv(" of {0}{1} steps", report.steps ? "" : "an assumed ",
                    whole(double(run.steps)));
  RunPart largest = largestOf(parts);
  text += formatv(" takes {0}. Most goes to {1}", secondsOf(run.seconds()),
                  largest.label);
  RunPart second = largestOf(ArrayRef(parts).drop_front());
  if (second.key == "stops" && run.traffic.stops == 0)
    second.label = "the launch itself";
  if (largest.key == parts.front().key)
    text += ", and most of the rest to " + second.label.str();
  return text + ".";
}
