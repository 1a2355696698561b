#include "lowering/raise/Trials.h"

#include "lowering/model/MemoryUse.h"
#include "lowering/model/Prediction.h"

#include "mlir/IR/Remarks.h"

#include <map>

using namespace mlir;
using namespace stencil;
using Outcome = Trial::Outcome;

/// The most mappings to lower that turn out too large.
constexpr size_t kMostMisfits = 8;
/// To be tried, the first, second and third rivals must have estimates of at
/// most these multiples of the leader's time. Estimates err by about a tenth
/// either way.
constexpr std::array kWorthTrying{1.15, 1.05, 1.0};
/// A mapping that takes this many times its estimate may owe that to strides.
constexpr double kSurprising = 1.2;
/// To take the lead, it must gain more than the prediction's usual error.
constexpr double kClearGain = 0.97;
constexpr int64_t kManyPes = 10000;
/// A mapping whose estimate is this many times the leader's cannot win, since
/// no estimate errs by that much.
constexpr double kHopeless = 3;

void Trial::showDiagnostics() {
  for (Diagnostic &diagnostic : std::exchange(diagnostics, {}))
    module->getContext()->getDiagEngine().emit(std::move(diagnostic));
}

namespace {
class Contest {
public:
  Contest(ModuleOp module, Mapper &mapper, const Options &options,
          LowerRaised lower)
      : module(module), mapper(mapper), options(options), lower(lower) {}

  Trial run(ArrayRef<Mapping> ranked);

private:
  Trial tryMapping(const Mapping &mapping);
  Trial findFit(ArrayRef<Mapping> &ranked);
  Trial challenge(Trial leader, ArrayRef<Mapping> rivals);
  bool isKnownTooLarge(const Mapping &mapping) const;
  double predict(const Trial &trial);
  double promiseOf(const Mapping &rival) const;

  ModuleOp module;
  Mapper &mapper;
  const Options &options;
  LowerRaised lower;
  std::vector<Mapping> misfits;
  /// For each estimate that has been tested, how many times longer it took.
  std::map<double, double> shortfalls;
};
} // namespace

Trial Contest::tryMapping(const Mapping &mapping) {
  Trial trial{.mapping = mapping, .module = module.clone()};
  ScopedDiagnosticHandler holder(module.getContext(), [&](Diagnostic &said) {
    trial.diagnostics.push_back(std::move(said));
  });
  const TargetFacts &facts = factsOf(options.chip);
  if (succeeded(mapper.apply(mapping,
                             *trial.module->getOps<func::FuncOp>().begin())) &&
      succeeded(lower(*trial.module, mapping))) {
    trial.outcome = Outcome::Lowered;
  } else if (!trial.module->getOps<csl::LayoutOp>().empty() &&
             usedBytesOf(*trial.module, facts) > facts.memoryBytes) {
    trial.outcome = Outcome::TooLarge;
    misfits.push_back(mapping);
  }
  return trial;
}

/// A tile of one column has no halo, so it says nothing about the others.
bool Contest::isKnownTooLarge(const Mapping &mapping) const {
  return llvm::any_of(misfits, [&](const Mapping &misfit) {
    return misfit.raising == mapping.raising && !misfit.isBuffered &&
           misfit.tiling.tile != Extents{1, 1} &&
           misfit.tiling.dataBytes <= mapping.tiling.dataBytes;
  });
}

/// The first of `ranked` that is not too large. Leaves those after it.
Trial Contest::findFit(ArrayRef<Mapping> &ranked) {
  const Mapping &first = ranked.consume_front();
  // Lower the mapping to see if it fits, unless its estimate is far past the
  // limit.
  Trial smallest{
      .mapping = first, .module = module.clone(), .outcome = Outcome::TooLarge};
  if (first.tiling.fit != TileChoice::Fit::TooManyPes &&
      first.tiling.dataBytes <= 2 * usableBytesOf(options))
    smallest = tryMapping(first);
  while (smallest.outcome == Outcome::TooLarge && !ranked.empty() &&
         ranked.front().tiling.isUsable() && misfits.size() < kMostMisfits) {
    const Mapping &next = ranked.consume_front();
    if (isKnownTooLarge(next))
      continue;
    Trial trial = tryMapping(next);
    if (trial.outcome != Outcome::TooLarge ||
        next.tiling.dataBytes < smallest.mapping.tiling.dataBytes)
      smallest = std::move(trial);
  }
  return smallest;
}

double Contest::predict(const Trial &trial) {
  double cycles = model::launchCyclesOf(*trial.module, options.chip);
  double estimate = trial.mapping.tiling.cycles;
  shortfalls[estimate] = cycles / std::max(estimate, 1.0);
  remark::analysis(module.getLoc(), remark::RemarkOpts::name("trials"))
      << llvm::formatv(
             "compared: {0}, at {1:f0} modelled cycles (estimated {2:f0})",
             mapper.describe(trial.mapping), cycles, estimate)
             .str();
  return cycles;
}

/// The cycles to expect of `rival`. Estimates share some of their error, so it
/// is scaled by part of the least error that has been seen so far.
double Contest::promiseOf(const Mapping &rival) const {
  double shortfall = *llvm::min_element(llvm::make_second_range(shortfalls));
  return rival.tiling.cycles * std::min(shortfall, std::sqrt(shortfall));
}

Trial Contest::challenge(Trial leader, ArrayRef<Mapping> rivals) {
  rivals = rivals.take_while([&](const Mapping &rival) {
    return rival.tier() == leader.mapping.tier() && rival.tiling.isUsable() &&
           rival.tiling.cycles < kHopeless * leader.mapping.tiling.cycles;
  });
  if (rivals.empty() && !module.getContext()->getRemarkEngine())
    return leader;
  double least = predict(leader);
  auto tryRival = [&](const Mapping &rival) {
    if (misfits.size() == kMostMisfits || isKnownTooLarge(rival))
      return;
    Trial trial = tryMapping(rival);
    if (trial.outcome != Outcome::Lowered)
      return;
    if (double cycles = predict(trial); cycles < kClearGain * least) {
      least = cycles;
      leader = std::move(trial);
    }
  };

  // On a large grid the fixed costs, in which estimates err most, count little.
  Extents pes = leader.mapping.tiling.pes;
  bool isLarge = pes[0] * pes[1] > kManyPes;
  // But along other axes other fast paths apply, so one near tie is tried.
  auto axes = leader.mapping.raising->directions;
  bool mayTryTie = true;
  auto isWorthTrying = [&](const Mapping &rival, size_t tried) {
    if (promiseOf(rival) <=
        (isLarge ? kClearGain : kWorthTrying[tried]) * least)
      return true;
    return isLarge && rival.raising->directions != axes &&
           kClearGain * promiseOf(rival) <= least &&
           std::exchange(mayTryTie, false);
  };
  // An equal estimate means a mirror image, which differs only in its strides.
  SmallVector<const Mapping *> twins;
  for (const Mapping &rival : rivals) {
    size_t tried = shortfalls.size() - 1;
    if (shortfalls.contains(rival.tiling.cycles))
      twins.push_back(&rival);
    else if (tried < kWorthTrying.size() && isWorthTrying(rival, tried))
      tryRival(rival);
  }
  auto *twin = llvm::find_if(twins, [&](const Mapping *rival) {
    return shortfalls.at(rival->tiling.cycles) > kSurprising &&
           promiseOf(*rival) < least;
  });
  if (twin != twins.end())
    tryRival(**twin);
  return leader;
}

Trial Contest::run(ArrayRef<Mapping> ranked) {
  Trial best = findFit(ranked);
  // If the user forces a kind of exchange, keep the first mapping. A rival that
  // needs no such exchange would win, and defeat the option.
  if (best.outcome == Outcome::Lowered && !options.forcesExchange())
    best = challenge(std::move(best), ranked);
  if (best.outcome == Outcome::TooLarge && !best.mapping.tiling.isUsable()) {
    best.diagnostics.clear();
    ScopedDiagnosticHandler holder(module.getContext(), [&](Diagnostic &said) {
      best.diagnostics.push_back(std::move(said));
    });
    mapper.reportMisfit(best.mapping);
  }
  return best;
}

Trial stencil::runTrials(ModuleOp module, Mapper &mapper,
                         ArrayRef<Mapping> ranked, const Options &options,
                         LowerRaised lower) {
  return Contest(module, mapper, options, lower).run(ranked);
}
