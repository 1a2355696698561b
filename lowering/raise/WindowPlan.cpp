#include "lowering/raise/WindowPlan.h"

#include "dialects/System.h"
#include "dialects/csl/Csl.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/model/Costs.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/Prediction.h"

using namespace mlir;
using namespace stencil;

/// An allowance for what the host passes with each point of a list.
constexpr double kTableBytesOfSlot = 32;

/// Whether the fields have an axis that lies within a PE.
static bool hasColumns(func::FuncOp kernel, ArrayRef<HistoryWindow> histories) {
  return llvm::any_of(kernel.getArguments(), [&](BlockArgument array) {
    auto type = dyn_cast<MemRefType>(array.getType());
    bool isHistory = llvm::any_of(histories, [&](const HistoryWindow &each) {
      return each.argument == array.getArgNumber();
    });
    return type && llvm::count_if(type.getShape().drop_front(isHistory ? 1 : 0),
                                  [](int64_t extent) {
                                    return extent > kMostTimeLevels;
                                  }) > int64_t(kGridRank);
  });
}

/// The slots that a PE may need for a list of `points`. Only the launch
/// knows their places. They are taken to cover the grid's surface, with some
/// to spare for windows that cross PEs, or to lie on every other line of a
/// part.
static int64_t slotsNeededFor(int64_t points, Attribute list, Extents pes,
                              bool hasColumns) {
  constexpr int64_t kFewest = 8;
  int64_t cells = std::max<int64_t>(
      cast<DictionaryAttr>(list).getAs<ArrayAttr>("cells").size(), 4);
  int64_t share = hasColumns ? cells * points / (pes[0] * pes[1])
                             : 2 * points / std::min(pes[0], pes[1]);
  return std::min(points, std::max({kFewest, cells / 4, share}));
}

static Attribute listNumbered(int64_t number, func::FuncOp raised) {
  SmallVector<Attribute> lists;
  for (unsigned argument : llvm::seq(raised.getNumArguments()))
    if (Attribute list = raised.getArgAttr(argument, attr::kListTable))
      lists.push_back(list);
  return lists[number];
}

using Windows = SmallVector<HistoryWindow>;

static double windowBytesOf(ArrayRef<HistoryWindow> windows) {
  double bytes = 0;
  for (const HistoryWindow &window : windows)
    bytes += window.levelBytes * double(window.levels);
  return bytes;
}

/// For one pass through the histories, with stops that they share.
static int64_t stopsOf(ArrayRef<HistoryWindow> windows) {
  int64_t most = 0;
  for (const HistoryWindow &window : windows)
    most = std::max(
        most, llvm::divideCeilSigned(window.allLevels - window.levels,
                                     window.levels - window.leastLevels + 1));
  return most;
}

/// The longest windows within `room` that all move equally often. If their
/// histories advance in step, they then move at the same stops.
static Windows windowsWithin(double room, Windows windows) {
  auto stepsOf = [](const HistoryWindow &window) {
    return window.allLevels - (window.leastLevels - 1);
  };
  auto cutInto = [&](int64_t parts) {
    for (HistoryWindow &window : windows) {
      // Histories of the same steps may differ by a few levels at their ends.
      int64_t steps = stepsOf(window);
      for (const HistoryWindow &other : windows)
        if (stepsOf(other) + kMostTimeLevels >= stepsOf(window))
          steps = std::min(steps, stepsOf(other));
      window.levels =
          llvm::divideCeilSigned(steps, parts) + window.leastLevels - 1;
    }
    return windowBytesOf(windows);
  };
  int64_t most = 2;
  for (const HistoryWindow &window : windows)
    most = std::max(most, window.allLevels);
  cutInto(
      *llvm::partition_point(llvm::seq<int64_t>(2, most), [&](int64_t parts) {
        return cutInto(parts) > room;
      }));
  return windows;
}

/// Fills the memory that the estimate leaves, on the most PEs that the best
/// axes can use. A history that is too small to matter stays whole.
static Windows longestWindows(func::FuncOp kernel, const Options &options) {
  // Cap the estimate of code, which errs upwards. If that leaves too little
  // room, the failed lowering says how much was missing.
  constexpr int64_t kMostCodeBytes = 8192, kWorkingBytes = 1024;
  constexpr double kNegligibleShare = 1.0 / 32;
  Windows least = leastWindowsOf(kernel);
  if (least.empty())
    return {};
  OwningOpRef<func::FuncOp> trial = kernel.clone();
  streamHistories(*trial, least);
  ScopedDiagnosticHandler silence(kernel.getContext(), [](Diagnostic &) {});
  FailureOr<std::vector<Mapping>> ranked = Mapper(*trial, options).rank();
  if (failed(ranked) || !ranked->front().tiling.isUsable())
    return {};
  const Raising &best = *ranked->front().raising;
  TileChoice smallest = ranked->front().tiling;
  for (const Mapping &mapping : *ranked)
    if (mapping.raising.get() == &best &&
        mapping.tiling.dataBytes < smallest.dataBytes)
      smallest = mapping.tiling;

  auto room = double(usableBytesOf(options) - kWorkingBytes -
                     std::min(best.estimate->codeBytes(), kMostCodeBytes) -
                     smallest.dataBytes);
  std::vector<model::Estimate::Item> items =
      best.estimate->dataItems(smallest.tile);
  func::FuncOp raised = best.function.get();
  bool onSurface = hasColumns(kernel, least);
  for (HistoryWindow &window : least) {
    std::string name = nameOf(kernel.getArgument(window.argument));
    double bytes = 0;
    for (const model::Estimate::Item &item : items)
      bytes = std::max(bytes, item.name == name ? double(item.bytes) : 0);
    room += bytes;
    window.levelBytes = bytes / double(window.levels);
    // The estimate counts one slot.
    if (auto list = raised.getArgAttrOfType<DictionaryAttr>(window.argument,
                                                            attr::kList)) {
      int64_t points = list.getAs<IntegerAttr>("extent").getInt();
      window.slots = std::min(
          points,
          2 * slotsNeededFor(
                  points,
                  listNumbered(list.getAs<IntegerAttr>("number").getInt(),
                               raised),
                  smallest.pes, onSurface));
      window.levelBytes *= double(window.slots);
      room -= kTableBytesOfSlot * double(window.slots);
    }
  }
  double negligible = kNegligibleShare * room;
  llvm::erase_if(least, [&](const HistoryWindow &window) {
    double bytes = window.levelBytes * double(window.allLevels);
    room -= bytes <= negligible ? bytes : 0;
    return bytes <= negligible;
  });
  return windowsWithin(room, least);
}

/// Whether whole traces leave some list too few slots.
static bool lacksSlots(func::FuncOp kernel, const Trial &trial) {
  csl::LayoutOp layout = *trial.module.get().getOps<csl::LayoutOp>().begin();
  auto lists = layout.getManifest().getAs<ArrayAttr>("lists");
  if (!lists)
    return false;
  auto numberIn = [](Attribute entry, StringRef key) {
    return cast<DictionaryAttr>(entry).getAs<IntegerAttr>(key).getInt();
  };
  SmallVector<HistoryWindow> histories = leastWindowsOf(kernel);
  return llvm::any_of(
      layout.getManifest().getAs<ArrayAttr>("arrays"), [&](Attribute array) {
        Attribute list = cast<DictionaryAttr>(array).get("list");
        return list &&
               llvm::any_of(histories,
                            [&](const HistoryWindow &each) {
                              return each.argument ==
                                     numberIn(array, "argument");
                            }) &&
               numberIn(lists[numberIn(list, "number")], "slots") <
                   slotsNeededFor(numberIn(list, "extent"),
                                  lists[numberIn(list, "number")],
                                  trial.mapping.tiling.pes,
                                  hasColumns(kernel, histories));
      });
}

/// Turns to windows if whole arrays do not fit, or fit badly.
bool WindowPlan::begin(func::FuncOp kernel, const Trial &trial,
                       const Options &options) {
  // With fewer levels, the stops would cost more than the slots are worth.
  constexpr int64_t kFewestLevels = 16;
  if (trial.outcome == Trial::Outcome::TooLarge)
    current = longestWindows(kernel, options);
  if (trial.outcome != Trial::Outcome::Lowered)
    return !current.empty();

  bool needsSlots = lacksSlots(kernel, trial);
  if (!needsSlots && trial.mapping.raising->seriesCuts == 0)
    return false;
  Windows longest = longestWindows(kernel, options);
  int64_t levels = 0;
  for (const HistoryWindow &window : longest)
    levels = std::max(levels, window.levels);
  // A series that is spread over the PEs costs a broadcast at each step.
  Extents pes = trial.mapping.tiling.pes;
  if (needsSlots ? levels < kFewestLevels
                 : double(levels * (pes[0] + pes[1])) < kStopCycles)
    return false;
  best.emplace();
  current = longest;
  return true;
}

/// False if the windows are as short as they can be.
bool WindowPlan::freeUp(double bytes) {
  double before = windowBytesOf(current);
  current = windowsWithin(before - bytes, current);
  return windowBytesOf(current) < before;
}

bool WindowPlan::revise(func::FuncOp kernel, const Trial &trial,
                        const Options &options) {
  // Each attempt takes as long as a translation, so later ones go further.
  double stride = std::ldexp(512, int(attempts));
  if (isSettled)
    return false;
  if (current.empty())
    return begin(kernel, trial, options);
  ++attempts;

  if (trial.outcome == Trial::Outcome::TooLarge) {
    const TargetFacts &facts = factsOf(options.chip);
    bool isMeasured = !trial.module.get().getOps<csl::LayoutOp>().empty();
    int64_t excess =
        isMeasured ? usedBytesOf(*trial.module, facts) - facts.memoryBytes : 0;
    if (freeUp(double(std::max<int64_t>(excess, 0)) + stride))
      return true;
  } else if (trial.outcome == Trial::Outcome::Lowered) {
    double sweeping = model::launchCyclesOf(*trial.module, options.chip);
    double cycles = sweeping + double(stopsOf(current)) * kStopCycles;
    if (cycles < leastCycles) {
      leastCycles = cycles;
      best = current;
      // Try shorter windows only if they could win, assuming that more room at
      // best halves the time of the sweeps.
      if (freeUp(4 * stride) &&
          sweeping / 2 + double(stopsOf(current)) * kStopCycles < cycles)
        return true;
      current = *best;
      isSettled = true;
      return false;
    }
  }
  if (!best)
    return false;
  current = *best;
  return isSettled = true;
}
