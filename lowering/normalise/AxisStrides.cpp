#include "lowering/normalise/AxisStrides.h"

#include "lowering/analysis/Slices.h"
#include "lowering/normalise/LoopEdits.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace stencil;

/// Constant offsets up to this size are taken for neighbours, not for planes.
constexpr int64_t kLongestReach = 8;
/// The most strides to try that only constant offsets suggest.
constexpr size_t kMostGuesses = 256;

Interval RangeCache::operator()(const LinearForm &form, Access at) {
  LinearForm terms = form - form.constant;
  auto &entries = known[at->getBlock()];
  auto *entry = llvm::find_if(
      entries, [&](const auto &entry) { return entry.first == terms; });
  if (entry == entries.end())
    entry = &entries.emplace_back(terms, rangeOf(terms, at.operation()));
  Interval range = entry->second;
  return range.isEmpty()
             ? range
             : Interval{range.min + form.constant, range.max + form.constant};
}

static bool isCounter(const LinearForm::Term &term) {
  return loopOfCounter(term.atom);
}

namespace {
/// One address, divided by a stride.
struct Digits {
  LinearForm high, low;
  Interval lowRange;
  enum class Fit { InRow, AcrossRows, AtRunTime } fit = Fit::InRow;
};

/// A stride that every address can be divided by.
struct Cut {
  int64_t stride, origin = 0;
  /// How much of each step the addresses span.
  int64_t width = 0;
  SmallVector<Digits, 0> digits;
  SmallVector<AxisStrides::Split> splits;
};

/// Cuts strides off the addresses, from the largest down.
class Search {
public:
  Search(ArrayRef<Access> accesses, const std::set<int64_t> &banned,
         const LoopRoles &roles, RangeCache &ranges);
  AxisStrides run();

private:
  std::set<int64_t, std::greater<>> stridesOfTerms() const;
  std::optional<Cut> cutAtPlanes(int64_t above, int64_t below);
  std::optional<Cut> tryCut(int64_t stride);
  Digits divide(size_t which, int64_t stride);
  bool findOrigin(Cut &cut) const;
  bool planSplit(size_t which, Cut &cut);
  void apply(Cut &cut);

  Access accessOf(size_t which) const {
    return layout.placements[which].access;
  }
  bool isDeclared(int64_t stride) const { return declared.contains(stride); }

  const std::set<int64_t> &banned;
  const LoopRoles &roles;
  RangeCache &ranges;
  /// The extent declared for each stride; 0 if only the stride is.
  std::map<int64_t, int64_t> declared;
  AxisStrides layout;
  /// What is left of each address, unless it is taken apart at run time.
  SmallVector<std::optional<LinearForm>, 0> rests;
};
} // namespace

Search::Search(ArrayRef<Access> accesses, const std::set<int64_t> &banned,
               const LoopRoles &roles, RangeCache &ranges)
    : banned(banned), roles(roles), ranges(ranges) {
  for (Access access : accesses) {
    Value address = access.indices().back();
    rests.push_back(linearFormOf(address, access.operation()));
    layout.placements.push_back({access, *rests.back()});
    for (DeclaredAxis axis : declaredAxesOf(address)) {
      int64_t extent = constantOf(axis.subscript.getExtent()).value_or(1);
      declared[axis.stride] = std::max(declared[axis.stride], extent);
      declared.try_emplace(axis.stride * extent, 0);
    }
  }
}

Digits Search::divide(size_t which, int64_t stride) {
  Digits digits{0, rests[which]->constant};
  for (auto [atom, coefficient] : rests[which]->terms) {
    LinearForm unit = LinearForm::atom(atom);
    // A diagonal has a coefficient near a multiple of the stride.
    int64_t size = std::abs(coefficient);
    int64_t steps = (size + (stride - 1) / 2) / stride;
    if (size < stride && steps == 1 &&
        ranges(unit, accessOf(which)).size() <= stride / size + 1)
      steps = 0;
    if (coefficient < 0)
      steps = -steps;
    digits.high += unit * steps;
    digits.low += unit * (coefficient - steps * stride);
  }
  digits.lowRange = ranges(digits.low, accessOf(which));
  if (digits.lowRange.size() <= stride)
    return digits;

  LinearForm varying;
  for (auto [atom, coefficient] : digits.low.terms)
    if (roles.varies(atom))
      varying += LinearForm::atom(atom) * coefficient;
  bool isFixedPoint = llvm::none_of(
      atomsOf(*rests[which]), [&](Value atom) { return roles.varies(atom); });
  bool isShifted = !digits.lowRange.isBounded() &&
                   ranges(varying, accessOf(which)).size() <= stride;
  digits.fit = isFixedPoint || isShifted ? Digits::Fit::AtRunTime
                                         : Digits::Fit::AcrossRows;
  return digits;
}

/// Finds where a row begins. Modulo the stride, each address covers an arc of a
/// circle, and the row must begin in a gap between the arcs.
bool Search::findOrigin(Cut &cut) const {
  SmallVector<Interval> arcs;
  for (auto [digits, rest] : llvm::zip(cut.digits, rests))
    if (rest && digits.fit == Digits::Fit::InRow && !digits.lowRange.isEmpty())
      arcs.push_back(digits.lowRange);
  auto widthFrom = [&](int64_t origin) {
    int64_t width = 0;
    for (Interval arc : arcs)
      width =
          std::max(width, llvm::mod(arc.min - origin, cut.stride) + arc.size());
    return width;
  };
  cut.width = widthFrom(0);
  if (cut.width <= cut.stride)
    return true;
  for (Interval arc : arcs)
    if (int64_t width = widthFrom(arc.min); width < cut.width) {
      cut.width = width;
      cut.origin =
          llvm::mod(arc.min + cut.stride / 2, cut.stride) - cut.stride / 2;
    }
  return cut.width <= cut.stride;
}

/// Plans to split the loop by which an address runs across rows. That is worth
/// it only if the source declares the rows, or some nest of loops walks them.
bool Search::planSplit(size_t which, Cut &cut) {
  auto countersWithin = [&](const LinearForm &form) {
    return llvm::count_if(form.terms, [&](const LinearForm::Term &term) {
      return isCounter(term) && std::abs(term.coefficient) <= cut.stride;
    });
  };
  auto walksRows = [&](const std::optional<LinearForm> &other) {
    return other && countersWithin(*other) > countersWithin(*rests[which]) &&
           llvm::any_of(other->terms, [&](const LinearForm::Term &term) {
             return std::abs(term.coefficient) == cut.stride;
           });
  };
  if (!isDeclared(cut.stride) && llvm::none_of(rests, walksRows))
    return false;

  const LinearForm &low = cut.digits[which].low;
  for (auto [atom, coefficient] : low.terms) {
    scf::ForOp loop = loopOfCounter(atom);
    if (!loop || !constantTripCount(loop) || !constantOf(loop.getLowerBound()))
      continue;
    int64_t step = std::abs(coefficient) * *constantOf(loop.getStep());
    int64_t length = cut.stride / step;
    Interval first =
        ranges(low.substitute(atom, *constantOf(loop.getLowerBound())),
               accessOf(which));
    if (cut.stride % step != 0 || *constantTripCount(loop) <= length ||
        !first.isBounded() || first.isEmpty())
      continue;
    int64_t position = llvm::mod(first.min - cut.origin, cut.stride);
    if (position % step + first.size() > step)
      continue;
    AxisStrides::Split split{
        loop, length,
        llvm::mod(coefficient > 0 ? -(position / step) : position / step + 1,
                  length)};
    for (const AxisStrides::Split &other : cut.splits)
      if (other.loop == loop)
        return other == split;
    cut.splits.push_back(split);
    return true;
  }
  return false;
}

std::optional<Cut> Search::tryCut(int64_t stride) {
  if (banned.contains(stride))
    return std::nullopt;
  Cut cut{stride};
  for (auto [which, rest] : llvm::enumerate(rests))
    cut.digits.push_back(rest ? divide(which, stride) : Digits());
  if (!findOrigin(cut))
    return std::nullopt;
  for (auto [which, digits] : llvm::enumerate(cut.digits))
    if (digits.fit == Digits::Fit::AcrossRows && !planSplit(which, cut))
      return std::nullopt;
  return cut;
}

std::set<int64_t, std::greater<>> Search::stridesOfTerms() const {
  std::set<int64_t, std::greater<>> strides{1};
  for (int64_t stride : llvm::make_first_range(declared))
    strides.insert(stride);
  for (const AxisStrides::Placement &placement : layout.placements)
    for (const LinearForm::Term &term : placement.address.terms) {
      // Within a declared axis, `2 * i` skips elements unless a loop fills in.
      int64_t stride = std::abs(term.coefficient);
      auto above = declared.upper_bound(stride);
      int64_t below = above == declared.begin() ? 0 : std::prev(above)->first;
      if (!below || !declared.at(below) ||
          llvm::any_of(placement.address.terms, [&](const auto &other) {
            return std::abs(other.coefficient) >= below &&
                   std::abs(other.coefficient) < stride;
          }))
        strides.insert(stride);
    }
  return strides;
}

/// Looks for a stride that shows only in constants, as between the fields of
/// `state[FIELD * nx * ny + i * ny + j]`.
std::optional<Cut> Search::cutAtPlanes(int64_t above, int64_t below) {
  // Where the accesses of each span start.
  std::map<int64_t, std::set<int64_t>> starts;
  int64_t commonFactor = 0;
  for (auto [which, rest] : llvm::enumerate(rests)) {
    if (!rest)
      continue;
    LinearForm low = rest->constant;
    for (auto [atom, coefficient] : rest->terms) {
      if (std::abs(coefficient) <= above)
        low += LinearForm::atom(atom) * coefficient;
      else
        commonFactor = std::gcd(commonFactor, coefficient);
    }
    if (Interval range = ranges(low, accessOf(which));
        range.isBounded() && range.size() > 1)
      starts[range.size()].insert(range.min);
  }
  std::set<int64_t> guesses;
  for (const auto &[span, offsets] : starts) {
    int64_t leastGap = std::max(kLongestReach + 1, span * 3 / 4);
    if (2 * span < starts.rbegin()->first ||
        std::ranges::adjacent_find(
            offsets, [&](int64_t one,
                         int64_t next) { return next - one >= leastGap; }) ==
            offsets.end())
      continue;
    for (int64_t from : offsets)
      for (int64_t to : offsets)
        if (int64_t gap = to - from;
            gap < below && gap >= std::max({leastGap, span, above + 1}) &&
            commonFactor % gap == 0 && (!isDeclared(above) || gap % above == 0))
          guesses.insert(gap);
  }

  // Planes of whole rows come first, then those that line the accesses up best.
  auto rank = [&](const Cut &cut) {
    return std::pair(cut.stride % above != 0, cut.width);
  };
  std::optional<Cut> best;
  size_t tried = 0;
  for (int64_t stride : guesses) {
    if (++tried > kMostGuesses)
      break;
    std::optional<Cut> cut = tryCut(stride);
    if (cut && (!best || rank(*cut) < rank(*best)))
      best = cut;
  }
  return best;
}

void Search::apply(Cut &cut) {
  auto found = declared.find(cut.stride);
  layout.axes.push_back(
      {cut.stride, cut.origin, found == declared.end() ? 0 : found->second});
  layout.splits = cut.splits;
  for (auto [digits, rest, placement] :
       llvm::zip(cut.digits, rests, layout.placements)) {
    if (!rest || digits.fit != Digits::Fit::InRow) {
      rest.reset();
      placement.indices.clear();
      continue;
    }
    int64_t start = digits.lowRange.isEmpty() ? 0 : digits.lowRange.min;
    int64_t carry = llvm::divideFloorSigned(start - cut.origin, cut.stride);
    placement.indices.push_back(digits.high + carry);
    rest = digits.low - carry * cut.stride;
  }
}

AxisStrides Search::run() {
  std::set<int64_t, std::greater<>> strides = stridesOfTerms();
  for (int64_t stride : strides) {
    // Planes lie only in a declared axis that is itself a flat array.
    auto found = declared.find(stride);
    if (found == declared.end() ||
        (found->second > 0 && strides.size() > declared.size()))
      if (std::optional<Cut> cut = cutAtPlanes(
              stride, layout.axes.empty() ? Interval::kInfinity
                                          : layout.axes.back().stride))
        apply(*cut);
    if (layout.splits.empty())
      if (std::optional<Cut> cut = tryCut(stride))
        apply(*cut);
    if (!layout.splits.empty())
      break;
  }
  return std::move(layout);
}

AxisStrides stencil::findLayout(ArrayRef<Access> accesses,
                                const std::set<int64_t> &banned,
                                const LoopRoles &roles, RangeCache &ranges) {
  return Search(accesses, banned, roles, ranges).run();
}
