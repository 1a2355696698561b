#include "report/Report.h"

#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Transfers.h"
#include "dialects/csl_stencil/CslStencil.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/ArrayGroups.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/model/MemoryUse.h"
#include "report/Analyses.h"
#include "report/Printers.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;
using namespace stencil::report;

int64_t Report::bytes() const {
  int64_t total = 0;
  for (const Allocation &part :
       llvm::concat<const Allocation>(arrays, overheads))
    total += part.bytes;
  return total;
}

std::vector<std::string> report::linesOfFile(StringRef path) {
  std::vector<std::string> lines;
  // `#line` can name anything, and reading a pipe would wait for ever.
  if (!llvm::sys::fs::is_regular_file(path))
    return lines;
  if (auto file = llvm::MemoryBuffer::getFile(path)) {
    StringRef text = (*file)->getBuffer();
    text.consume_front("\xEF\xBB\xBF");
    for (StringRef line : llvm::split(text, text.detectEOL()))
      lines.push_back(line.rtrim().str());
  }
  return lines;
}

SourceLine report::placeOf(Location loc) {
  auto position = loc->findInstanceOf<FileLineColLoc>();
  if (!position)
    return {};
  return {position.getFilename().str(), position.getLine(),
          position.getColumn()};
}

LineCost &report::lineAt(Location loc, Report &report) {
  auto position = loc->findInstanceOf<FileLineColLoc>();
  std::pair<StringRef, unsigned> key;
  if (position)
    key = {position.getFilename(), position.getLine()};
  auto keyOf = [](const LineCost &line) {
    return std::pair<StringRef, unsigned>(line.place.file, line.place.line);
  };
  auto line = llvm::partition_point(
      report.lines, [&](const LineCost &other) { return keyOf(other) < key; });
  if (line == report.lines.end() || keyOf(*line) != key)
    line = report.lines.insert(line, {placeOf(loc), loc});
  return *line;
}

static func::FuncOp kernelOf(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

/// Of the outermost time loops, the one whose turn needs most.
static Portion findTimeLoop(func::FuncOp raised, const TargetFacts &facts,
                            Pair gridSize) {
  Portion best;
  double most = 0;
  LoopRoles roles(raised);
  auto outermost =
      llvm::filter_to_vector(roles.timeLoops(), [](Operation *loop) {
        return !loop->getParentOfType<LoopLikeOpInterface>();
      });
  // Measuring a loop of many sweeps takes seconds, so skip that if there is no
  // choice.
  if (outermost.size() == 1)
    return {outermost[0]};
  for (Operation *loop : outermost) {
    Demand demand = demandOf(raised, {loop}, facts, {0, 0}, gridSize);
    if (double size = demand.points + demand.bound.cycles(); size > most) {
      best = {loop};
      most = size;
    }
  }
  return best;
}

/// The same loop after lowering, which keeps its location.
static Portion findAgain(const Portion &step, func::FuncOp lowered) {
  Portion found;
  if (!step.loop)
    return found;
  lowered.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getName() != step.loop->getName() ||
        op->getLoc() != step.loop->getLoc())
      return WalkResult::advance();
    found.loop = op;
    return WalkResult::interrupt();
  });
  return found;
}

static void describeMemory(const Translation &kernel, Report &report) {
  int64_t rest = 0;
  for (auto global : ModuleOp(kernel.lowered).getOps<memref::GlobalOp>())
    rest += bytesOf(global);
  for (BlockArgument argument : kernelOf(kernel.distributed).getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !type.hasStaticShape() ||
        llvm::all_of(argument.getUsers(),
                     llvm::IsaPred<func::ReturnOp, HostOp>))
      continue;
    csl_stencil::TileAttr tile = csl_stencil::tileOf(type);
    report.arrays.push_back(
        {sourceNameOf(argument),
         bytesOf(storageTypeOf(type.getElementType()), paddedSizeOf(type)),
         tile ? tile.getShape() : type.getShape(),
         tile ? tile.getGrid().getAxes().vec()
              : std::vector<int64_t>(kGridRank, kReplicated)});
    Allocation &array = report.arrays.back();
    rest -= array.bytes;
    auto has = [&](StringRef name) {
      return bool(kernelOf(kernel.distributed)
                      .getArgAttr(argument.getArgNumber(), name));
    };
    array.isListed = has(attr::kList) || has(attr::kListTable);
    // The source has no axis for the words of a pair.
    if (has(attr::kPairs)) {
      array.shape.erase(array.shape.begin());
      for (int64_t &axis : array.axes)
        axis -= axis != kReplicated;
    }
  }
  report.overheads = {
      {"temporaries", std::max<int64_t>(rest, 0)},
      {"code", allCodeBytesOf(kernel.lowered)},
      {"memcpy", factsOf(report.chip).systemBytes - marginBytes()},
      {"margin", marginBytes()}};
}

static void describeDemand(func::FuncOp raised, const Portion &step,
                           ArrayRef<Pair> pes, Report &report) {
  auto [tileX, tileY] = report.tile;
  int64_t width = report.fabric[0];
  for (auto [x, y] : pes) {
    if (raised->hasAttr(attr::kFold))
      std::tie(x, y) = std::pair(y * width + (y % 2 ? width - 1 - x : x), 0);
    Demand demand =
        demandOf(raised, step, factsOf(report.chip), {x * tileX, y * tileY},
                 {(x + 1) * tileX, (y + 1) * tileY});
    report.pointsPerPe = std::max(report.pointsPerPe, demand.points);
    for (auto part : {&Bound::arithmeticCycles, &Bound::wavelets, &Bound::sends,
                      &Bound::repeatedCycles})
      report.bound.*part = std::max(report.bound.*part, demand.bound.*part);
    report.startUpCycles = std::max(report.startUpCycles, demand.startUpCycles);
  }
  report.bound.chainCycles = chainCyclesOf(raised, step, report.chip);
}

/// Whether `call` combines or carries values over the wafer, as any code for
/// the step would have to. A wrap carries a fixed line to one face.
static bool spansWafer(csl::CallOp call) {
  const csl::Routine &routine = call.getRoutine();
  if (&routine != &csl::library::kBroadcast)
    return &routine == &csl::library::kAllReduce ||
           llvm::is_contained(csl::library::kTransfers, &routine);
  return matchPattern(call.getArgument("owner"), m_Constant()) &&
         getConstantIntValue(call.getArgument("first")) ==
             getConstantIntValue(call.getArgument("last"));
}

static void describeStep(func::FuncOp lowered, const Portion &step,
                         ArrayRef<Pair> pes, Report &report) {
  Prediction turn = predict(lowered, step, report.chip, pes, report.fabric);
  report.step = turn.work;
  for (const auto &[op, work] : turn.byOp) {
    // An op that a pass made up is charged to the nearest one of the user's.
    Operation *owner = op;
    while (owner != lowered &&
           (!owner->getLoc()->findInstanceOf<FileLineColLoc>() ||
            owner->getLoc() == lowered.getLoc()))
      owner = owner->getParentOp();
    LineCost &line = lineAt(owner->getLoc(), report);
    line.work.add(work);
    if (auto call = dyn_cast<csl::CallOp>(op); call && spansWafer(call))
      line.reductionCycles += work.totalCycles();
    else if (call && isNear(call))
      line.nearCycles += work.totalCycles();
  }
  report.hasOpenLoop = turn.hasOpenLoop;
  report.otherCycles = turn.fillCycles;
  report.pipelineCycles = turn.pipelineCycles;
}

static void describeLaunch(func::FuncOp lowered, const Portion &step,
                           ArrayRef<Pair> pes, Report &report) {
  if (step.loop) {
    Prediction rest = predict(lowered, {step.loop, /*isOutside=*/true},
                              report.chip, pes, report.fabric);
    report.otherCycles += rest.work.totalCycles();
    report.hasOpenLoop |= rest.hasOpenLoop;
    std::optional<APInt> trips =
        cast<LoopLikeOpInterface>(step.loop).getStaticTripCount();
    report.steps = trips ? std::optional(trips->getSExtValue()) : std::nullopt;
  }

  Pair wafer{1, 1};
  const TargetFacts &facts = factsOf(report.chip);
  for (const Allocation &array : report.arrays)
    wafer = {array.axes[0] == kReplicated ? wafer[0] : facts.width,
             array.axes[1] == kReplicated ? wafer[1] : facts.height};
  if (report.fabric[1] > 1)
    wafer[1] = facts.height;
  Prediction large = predict(lowered, step, report.chip, pes, wafer);
  if (large.work.totalCycles() > 0)
    report.waferPointsPerSecond = report.pointsPerPe *
                                  double(wafer[0] * wafer[1]) * kClockHertz /
                                  large.work.totalCycles();
}

static void markLinesOfSweeps(func::FuncOp raised, Report &report) {
  DenseSet<std::pair<StringRef, unsigned>> swept;
  raised.walk([&](Operation *op) {
    if (auto position = op->getLoc()->findInstanceOf<FileLineColLoc>();
        position && op->getParentOfType<SweepOp>())
      swept.insert({position.getFilename(), position.getLine()});
  });
  for (LineCost &line : report.lines)
    line.isInSweep = swept.contains({line.place.file, line.place.line});
}

FailureOr<Report> report::describe(const Translation &kernel, Location loc) {
  if (!kernel.raised) {
    InFlightDiagnostic error =
        emitError(loc, "this IR is too far lowered for '--report'");
    error.attachNote() << "give the source, or IR of the stencil stage";
    return failure();
  }
  func::FuncOp raised = kernelOf(kernel.raised),
               lowered = kernelOf(kernel.lowered);
  csl::LayoutOp layout =
      *ModuleOp(kernel.lowered).getOps<csl::LayoutOp>().begin();
  auto tile = raised->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
  Report report{
      .kernel = layout.getKernel().str(),
      .chip = kernel.chip,
      .fabric = {int64_t(layout.getWidth()), int64_t(layout.getHeight())},
      .tile = {tile[0], tile[1]}};
  Pair gridSize{report.fabric[0] * tile[0], report.fabric[1] * tile[1]};
  if (raised->hasAttr(attr::kFold))
    gridSize = {gridSize[0] * report.fabric[1], 1};
  describeMemory(kernel, report);
  report.scalarStatements = scalarStatementsOf(raised, lowered, kernel);

  const TargetFacts &facts = factsOf(kernel.chip);
  Portion step = findTimeLoop(raised, facts, gridSize);
  Portion loweredStep = findAgain(step, lowered);
  if (loweredStep.loop)
    report.timeLoop = placeOf(step.loop->getLoc());
  else
    step = {};
  if (kernel.isBrief)
    step.turns = loweredStep.turns = 2;
  SmallVector<Pair> pes =
      kernel.isBrief ? middlePesOf(layout) : representativesOf(layout);
  report.points = demandOf(raised, step, facts, {0, 0}, gridSize).points;
  describeDemand(raised, step, pes, report);
  describeStep(lowered, loweredStep, pes, report);
  markLinesOfSweeps(raised, report);
  if (kernel.isBrief)
    return report;
  raised.walk([&](SweepOp sweep) {
    report.sweeps.push_back(shapeOf(sweep, gridSize));
  });
  describeLaunch(lowered, loweredStep, pes, report);
  describeRun(raised, step, layout, report);
  return report;
}

void report::remarkOnScalarStatements(const Translation &kernel) {
  if (!kernel.raised || !kernel.lowered)
    return;
  func::FuncOp raised = kernelOf(kernel.raised);
  for (const auto &[place, reason, remedy] :
       scalarStatementsOf(raised, kernelOf(kernel.lowered), kernel))
    remark::missed(FileLineColLoc::get(raised.getContext(), place.file,
                                       place.line, place.column),
                   remark::RemarkOpts::name("vectorise"))
        << "left scalar: " + reason;
}

void report::print(ArrayRef<Report> unquoted, Format format,
                   raw_ostream &stream) {
  std::vector<Report> reports = unquoted;
  llvm::StringMap<std::vector<std::string>> files;
  auto quote = [&](SourceLine &place) {
    auto [file, isNew] = files.try_emplace(place.file);
    if (isNew)
      file->second = linesOfFile(place.file);
    if (place.line - 1 < file->second.size())
      place.text = StringRef(file->second[place.line - 1]).ltrim();
  };
  for (Report &report : reports) {
    for (Sweep &sweep : report.sweeps)
      quote(sweep.place);
    for (ScalarStatement &statement : report.scalarStatements)
      quote(statement.place);
    for (LineCost &line : report.lines)
      quote(line.place);
  }
  switch (format) {
  case Format::Text:
    return printText(reports, stream);
  case Format::Json:
    return printJson(reports, stream);
  case Format::Html:
    return printHtml(reports, stream);
  }
}
