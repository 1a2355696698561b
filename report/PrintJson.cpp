#include "report/Printers.h"

#include "dialects/stencil/Stencil.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace stencil;
using namespace stencil::report;
using json::Array, json::Object;

/// Whole numbers stay exact; others keep the digits that mean something.
static json::Value number(double value) {
  return json::Value(std::round(value * 1024) / 1024);
}

template <typename Range, typename Convert>
static Array arrayOf(const Range &range, Convert convert) {
  Array array;
  for (const auto &element : range)
    array.push_back(convert(element));
  return array;
}

static json::Value jsonOfPlace(const SourceLine &place) {
  if (place.file.empty())
    return nullptr;
  return Object{{"file", printable(place.file)},
                {"line", place.line},
                {"column", place.column}};
}

static json::Value jsonOfRead(const Read &read) {
  return Object{{"array", printable(read.array)},
                {"offsets", arrayOf(read.offsets,
                                    [](auto offset) { return Array(offset); })},
                {"irregular", read.isIrregular}};
}

static json::Value jsonOfSweep(const Sweep &sweep) {
  return Object{{"at", jsonOfPlace(sweep.place)},
                {"lower", Array(sweep.lower)},
                {"upper", Array(sweep.upper)},
                {"reads", arrayOf(sweep.reads, jsonOfRead)},
                {"writes", arrayOf(sweep.writes, printable)}};
}

static json::Value jsonOfArray(const Allocation &array) {
  return Object{{"name", printable(array.name)},
                {"bytes", array.bytes},
                {"shape", Array(array.shape)},
                {"axes", arrayOf(array.axes, [](int64_t axis) {
                   return axis == kReplicated ? json::Value(nullptr) : axis;
                 })}};
}

static json::Value jsonOfMemory(const Report &report) {
  Object memory{{"arrays", arrayOf(report.arrays, jsonOfArray)},
                {"total", report.bytes()},
                {"limit", factsOf(report.chip).memoryBytes}};
  for (const Allocation &overhead : report.overheads)
    memory[overhead.name] = overhead.bytes;
  return memory;
}

static json::Value jsonOfStep(const Report &report) {
  Object breakdown;
  for (auto [cycles, name] : zip_equal(report.step.cycles, kActivityNames))
    breakdown[name.key] = number(cycles);
  return Object{
      {"loop", jsonOfPlace(report.timeLoop.value_or(SourceLine()))},
      {"has_open_loop", report.hasOpenLoop},
      {"points", std::llround(report.points)},
      {"points_per_pe", number(report.pointsPerPe)},
      {"operations_per_point", number(report.perPoint(report.step.operations))},
      {"wavelets_in_per_point",
       number(report.perPoint(report.step.waveletsIn))},
      {"wavelets_out_per_point",
       number(report.perPoint(report.step.waveletsOut))},
      {"cycles", number(report.step.totalCycles())},
      {"breakdown", std::move(breakdown)},
      {"bound", Object{{"cycles", number(report.bound.cycles())},
                       {"arithmetic", number(report.bound.arithmeticCycles)},
                       {"wavelets", number(report.bound.wavelets)},
                       {"chain", number(report.bound.chainCycles)},
                       {"sends", number(report.bound.sends)}}}};
}

static json::Value jsonOfRun(const Report &report) {
  const RunCost &run = report.run;
  std::vector<RunPart> parts = partsOfRun(report);
  Object seconds{{"total", run.seconds()}};
  for (const RunPart &part : parts)
    seconds[part.key] = part.seconds;
  return Object{{"steps", run.steps},
                {"seconds", std::move(seconds)},
                {"largest", largestOf(parts).key},
                {"bytes_in", std::llround(run.traffic.bytesIn)},
                {"bytes_out", std::llround(run.traffic.bytesOut)},
                {"stops", std::llround(run.traffic.stops)}};
}

static json::Value jsonOfLine(const LineCost &line) {
  return Object{{"at", jsonOfPlace(line.place)},
                {"cycles", number(line.work.totalCycles())},
                {"bytes", std::llround(line.hostBytes)}};
}

static json::Value jsonOfReport(const Report &report) {
  return Object{
      {"name", printable(report.kernel)},
      {"target", factsOf(report.chip).name},
      {"fabric", Array(report.fabric)},
      {"tile", Array(report.tile)},
      {"sweeps", arrayOf(report.sweeps, jsonOfSweep)},
      {"memory", jsonOfMemory(report)},
      {"step", jsonOfStep(report)},
      {"run", jsonOfRun(report)},
      {"lines", arrayOf(report.lines, jsonOfLine)},
      {"steps", report.steps},
      {"other_cycles", number(report.otherCycles)},
      {"wafer_points_per_second", std::llround(report.waferPointsPerSecond)},
      {"scalar", arrayOf(report.scalarStatements, [](const auto &statement) {
         return Object{{"at", jsonOfPlace(statement.place)},
                       {"source", printable(statement.place.text)},
                       {"reason", statement.reason}};
       })}};
}

void report::printJson(ArrayRef<Report> reports, raw_ostream &stream) {
  json::Value document = Object{{"assumed_clock_hz", std::llround(kClockHertz)},
                                {"kernels", arrayOf(reports, jsonOfReport)}};
  stream << formatv("{0:2}\n", document);
}
