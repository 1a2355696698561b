// An index is known by the values that it takes, not by how it is computed.
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LoopRoles.h"
#include "lowering/analysis/Slices.h"
#include "lowering/analysis/Tabulator.h"
#include "lowering/normalise/LoopEdits.h"
#include "lowering/normalise/NormalisePasses.h"
#include "lowering/normalise/Rewrites.h"

namespace stencil {
#define GEN_PASS_DEF_UNIFYEDGES
#include "lowering/normalise/NormalisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using Column = Tabulator::Column;

/// The most lines at each end of an axis that may follow a rule of their own.
constexpr int64_t kWidestEdge = 8;

namespace {
/// A form, as a function of one counter plus what does not follow that alone.
struct Separated {
  Column own;
  LinearForm rest;
  /// The atoms in `own`.
  SetVector<Value> atoms;
};

/// The indices that follow the counter of one loop.
class EdgeFinder {
public:
  EdgeFinder(scf::ForOp loop, Interval trips)
      : loop(loop), trips(trips),
        tabulator(loop.getInductionVar(), trips.min, 1, trips.size()) {}

  /// Rewrites the part of `index` that the counter decides, if it is an edge.
  bool unify(LinearForm &index);

private:
  Separated separate(const LinearForm &form, int depth = 8);
  bool addChoice(Separated &sum, LinearForm::Term term, int depth);
  std::optional<LinearForm> fit(Column values);
  Value buildEdge(const Column &lines, int64_t sign, int64_t start,
                  Interval inside);

  scf::ForOp loop;
  Interval trips;
  Tabulator tabulator;
};
} // namespace

/// Takes `i == 0 ? here : here - nx` apart, where `here` has other counters.
bool EdgeFinder::addChoice(Separated &sum, LinearForm::Term term, int depth) {
  auto choice = term.atom.getDefiningOp<arith::SelectOp>();
  const Column *truths =
      choice && depth > 0 ? tabulator.columnOf(choice.getCondition()) : nullptr;
  if (!truths)
    return false;
  Separated first = separate(linearFormOf(choice.getTrueValue()), depth - 1);
  Separated second = separate(linearFormOf(choice.getFalseValue()), depth - 1);
  if (first.rest != second.rest)
    return false;
  for (auto [at, value] : llvm::enumerate(sum.own))
    value += term.coefficient * ((*truths)[at] ? first : second).own[at];
  sum.rest += first.rest * term.coefficient;
  return true;
}

Separated EdgeFinder::separate(const LinearForm &form, int depth) {
  Separated sum{Column(trips.size(), form.constant)};
  for (LinearForm::Term term : form.terms) {
    const Column *column = tabulator.columnOf(term.atom);
    auto isSmall = [&](int64_t value) {
      return llvm::isInt<32>(value) && llvm::isInt<28>(term.coefficient);
    };
    if (column && llvm::all_of(*column, isSmall)) {
      for (auto [value, part] : llvm::zip(sum.own, *column))
        value += term.coefficient * part;
    } else if (!isSmall(0) || !addChoice(sum, term, depth)) {
      sum.rest += LinearForm::atom(term.atom) * term.coefficient;
      continue;
    }
    sum.atoms.insert(term.atom);
  }
  return sum;
}

/// The longest stretch over which `values` moves in equal steps.
static Interval longestRun(const Column &values) {
  Interval longest{0, 0};
  auto stepAt = [&](int64_t at) { return values[at + 1] - values[at]; };
  for (int64_t first = 0, at = 0; at + 1 < std::ssize(values); ++at) {
    if (stepAt(at) != stepAt(first))
      first = at;
    if (stepAt(at) != 0 && at + 2 - first > longest.size())
      longest = {first, at + 1};
  }
  return longest;
}

/// One atom that takes the values `lines`, of which the least is 0. They are
/// `start + sign * trip` in the trips `inside`.
Value EdgeFinder::buildEdge(const Column &lines, int64_t sign, int64_t start,
                            Interval inside) {
  IndexBuilder builder(&loop.getBody()->front());
  LinearForm trip = LinearForm::atom(loop.getInductionVar()) - trips.min;
  LinearForm line = trip * sign + start;
  int64_t last = *llvm::max_element(lines);
  auto follows = [&](auto rule) {
    return llvm::all_of(llvm::seq(trips.size()), [&](int64_t at) {
      return lines[at] == rule(start + sign * at);
    });
  };
  if (follows([&](int64_t plain) { return llvm::mod(plain, last + 1); })) {
    int64_t turns = llvm::divideFloorSigned(intervalOf(line).min, last + 1);
    return arith::RemSIOp::create(builder,
                                  builder.build(line - turns * (last + 1)),
                                  builder.number(last + 1));
  }

  // Any rule but a clamp is the straight line, bent where its step changes.
  auto bend = [&](int64_t at, const LinearForm &beyond) {
    if (int64_t change = lines[at - 1] - 2 * lines[at] + lines[at + 1])
      line += LinearForm::atom(arith::MaxSIOp::create(
                  builder, builder.build(beyond), builder.number(0))) *
              change;
  };
  if (!follows([&](int64_t at) { return std::clamp<int64_t>(at, 0, last); })) {
    for (int64_t at = inside.min; at > 0; --at)
      bend(at, LinearForm(at) - trip);
    for (int64_t at = inside.max; at + 1 < trips.size(); ++at)
      bend(at, trip - at);
  }
  Interval range = intervalOf(line);
  Value edge = builder.build(line);
  if (range.min < 0)
    edge = arith::MaxSIOp::create(builder, edge, builder.number(0));
  if (range.max > last || range.min >= 0)
    edge = arith::MinSIOp::create(builder, edge, builder.number(last));
  return edge;
}

std::optional<LinearForm> EdgeFinder::fit(Column values) {
  Interval inside = longestRun(values);
  if (inside.size() < 2 || 2 * inside.size() < trips.size() ||
      inside.min > kWidestEdge || trips.size() - 1 - inside.max > kWidestEdge)
    return std::nullopt;
  int64_t step = values[inside.min + 1] - values[inside.min];
  if (inside.size() == trips.size())
    return (LinearForm::atom(loop.getInductionVar()) - trips.min) * step +
           values.front();

  int64_t least = *llvm::min_element(values), stride = std::abs(step);
  for (int64_t &value : values) {
    if ((value - least) % stride != 0)
      return std::nullopt;
    value = (value - least) / stride;
  }
  int64_t sign = step / stride;
  Value edge =
      buildEdge(values, sign, values[inside.min] - sign * inside.min, inside);
  return LinearForm::atom(edge) * stride + least;
}

/// Whether the analyses would follow `atom` only by cases, or not at all.
static bool holdsChoice(Value atom) {
  SetVector<Value> parts;
  parts.insert(atom);
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (parts[next].getType().isInteger(1) ||
        (op && (op->getNumRegions() || Access(op))))
      return true;
    if (op)
      parts.insert_range(op->getOperands());
  }
  return false;
}

bool EdgeFinder::unify(LinearForm &index) {
  Separated parts = separate(index);
  if (parts.atoms.size() <= 1 && llvm::none_of(parts.atoms, holdsChoice))
    return false;
  std::optional<LinearForm> edge = fit(std::move(parts.own));
  if (edge)
    index = parts.rest + *edge;
  return edge.has_value();
}

namespace {
struct UnifyEdgesPass : stencil::impl::UnifyEdgesBase<UnifyEdgesPass> {
  void runOnOperation() override {
    LoopRoles roles(getOperation());
    bool changed = false;
    for (scf::ForOp loop : loopsIn(getOperation())) {
      Interval trips = intervalOf(LinearForm::atom(loop.getInductionVar()));
      if (roles.isGrid(loop) && trips.isBounded() && trips.size() > 2 &&
          trips.size() <= Tabulator::kMostEntries)
        changed |= unifyAlong(loop, trips);
    }
    if (changed)
      simplify(getOperation());
  }

  static bool unifyAlong(scf::ForOp loop, Interval trips) {
    std::optional<EdgeFinder> finder;
    bool changed = false;
    auto unify = [&](OpOperand &use) {
      LinearForm index = linearFormOf(use.get());
      if (llvm::all_of(atomsOf(index), [&](Value atom) {
            return loopOfCounter(atom) || !isDefinedIn(atom, loop);
          }))
        return;
      if (!finder)
        finder.emplace(loop, trips);
      if (!finder->unify(index))
        return;
      // The subscripts of an address stay, since they declare its axes.
      if (Access(use.getOwner()))
        for (DeclaredAxis axis : declaredAxesOf(use.get()))
          if (axis.isDirect)
            index += (LinearForm::atom(axis.subscript) -
                      linearFormOf(axis.subscript)) *
                     axis.stride;
      use.set(IndexBuilder(use.getOwner()).build(index));
      changed = true;
    };
    loop.walk([&](Operation *op) {
      if (isa<SubscriptOp>(op))
        unify(op->getOpOperand(0));
      else if (Access access{op})
        for (OpOperand &use :
             op->getOpOperands().take_back(access.indices().size()))
          unify(use);
    });
    return changed;
  }
};
} // namespace
