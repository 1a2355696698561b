#include "lowering/lower/Banks.h"

#include "dialects/csl/Halves.h"
#include "dialects/csl/library/Rounds.h"
#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/View.h"
#include "lowering/model/Costs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

namespace {
/// Two buffers that one operation reads side by side.
struct Pairing {
  Value first, second;
  /// The words by which the first's elements lead, apart from the skews.
  int64_t lead = 0;
  /// The cycles lost at each distance, modulo the banks.
  std::array<double, kBankWords> loss{};
};
} // namespace

static double elementsOf(const View &view, Operation *op) {
  // A stand-in for extents and trip counts, which need only be ranked.
  constexpr double kTypical = 16;
  double elements = 1;
  for (OpFoldResult size : view.sizes)
    elements *= double(getConstantIntValue(size).value_or(kTypical));
  while ((op = op->getParentOp()))
    elements *= isa<scf::ForOp, scf::WhileOp>(op) ? kTypical : 1;
  return elements;
}

/// The values that `lead` takes on different PEs, modulo the banks. Terms that
/// change as the program runs are taken as 0.
static SmallVector<int64_t> residuesOf(const LinearForm &lead) {
  llvm::SmallSetVector<int64_t, kBankWords> residues;
  residues.insert(llvm::mod(lead.constant, kBankWords));
  for (auto [atom, coefficient] : lead.terms) {
    auto clip = atom.getDefiningOp<csl_stencil::ClipOp>();
    if (!clip)
      continue;
    int64_t atEdge = clip.getCoordinate() % clip.getTile() * coefficient;
    for (int64_t residue : llvm::to_vector(residues))
      residues.insert(llvm::mod(residue + atEdge, kBankWords));
  }
  return llvm::to_vector(residues);
}

/// The cycles for each element, if two sources start `words` apart.
static double cyclesWhenApart(int64_t words, csl::Builtin kind, Chip chip) {
  constexpr double kLong = 1024;
  model::DsdOperand first{.kind = model::DsdOperand::Memory,
                          .elements = kLong,
                          .stride = 1,
                          .address = 0};
  model::DsdOperand second = first;
  second.address = 4 * words;
  return model::workOfBuiltin(kind, {first, first, second}, chip)
             .cycles[model::Clashes] /
         kLong;
}

static void addPairings(Operation *op, csl::Builtin kind, ValueRange read,
                        Chip chip, SmallVectorImpl<Pairing> &pairings) {
  SmallVector<View, 2> sources;
  for (Value source : read)
    if (isa<MemRefType>(source.getType()))
      sources.push_back(View::of(source));
  if (sources.size() != 2 || !sources[0].elementType().isF32() ||
      sources[0].base == sources[1].base || op->hasAttr(csl::kHalvesAttr))
    return;
  SmallVector<int64_t> leads =
      residuesOf(sources[0].offset - sources[1].offset);

  SmallVector<Value> firsts = rootsOf(sources[0].base);
  SmallVector<Value> seconds = rootsOf(sources[1].base);
  double share =
      elementsOf(sources[0], op) / double(firsts.size() * seconds.size());
  std::array<double, kBankWords> loss{};
  for (int64_t words = 0; words < kBankWords; ++words)
    loss[words] = share * cyclesWhenApart(words, kind, chip);
  for (Value first : firsts)
    for (Value second : seconds) {
      Pairing pairing{first, second, 0, loss};
      // The slowest PE sets the pace, so each lead counts in full.
      for (int64_t lead : leads) {
        pairing.lead = lead;
        if (first != second)
          pairings.push_back(pairing);
      }
    }
}

DenseMap<Value, int64_t> stencil::chooseSkews(func::FuncOp function,
                                              Chip chip) {
  SmallVector<Pairing> pairings;
  function.walk([&](Operation *op) {
    if (auto builtin = dyn_cast<csl::BuiltinOp>(op))
      addPairings(op, builtin.getKind(), op->getOperands().drop_front(), chip,
                  pairings);
    else if (auto call = dyn_cast<csl::CallOp>(op);
             call && &call.getRoutine() == &csl::library::kPostTerm)
      addPairings(op, csl::Builtin::fmacs, op->getOperands(), chip, pairings);
  });
  llvm::MapVector<Value, SmallVector<const Pairing *>> involved;
  for (const Pairing &pairing : pairings)
    for (Value buffer : {pairing.first, pairing.second})
      involved[buffer].push_back(&pairing);

  DenseMap<Value, int64_t> skews;
  auto lossAround = [&](ArrayRef<const Pairing *> around) {
    double loss = 0;
    for (const Pairing *pairing : around)
      loss +=
          pairing->loss[llvm::mod(pairing->lead + skews.lookup(pairing->first) -
                                      skews.lookup(pairing->second),
                                  kBankWords)];
    return loss;
  };
  // Each buffer in turn takes its best place. Temporaries come last in the
  // text and have the fewest partners, so they move first.
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round)
    for (auto &[buffer, around] : llvm::reverse(involved)) {
      std::pair best(lossAround(around), skews.lookup(buffer));
      for (int64_t skew = 0; skew < kBankWords; ++skew) {
        skews[buffer] = skew;
        if (double loss = lossAround(around); loss < best.first)
          best = {loss, skew};
      }
      skews[buffer] = best.second;
    }
  return skews;
}
