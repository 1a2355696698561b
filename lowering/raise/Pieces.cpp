#include "lowering/raise/Pieces.h"

#include "lowering/analysis/IntegerSystem.h"

using namespace mlir;
using namespace stencil;

constexpr size_t kMostPieces = 8;
/// Each remainder of a division is tried in turn.
constexpr int64_t kLargestDivisor = 4;

namespace {
class PieceFinder {
public:
  PieceFinder(Value index, Value counter, Ratio rate)
      : index(known.sumOf(index)), counter(known.sumOf(counter)), rate(rate) {}

  /// The longest piece at the start of `rest`.
  std::optional<IndexPiece> firstOf(Interval rest) const;

private:
  IndexPiece extend(IndexPiece piece) const;

  IntegerSystem known;
  IntegerSystem::Sum index, counter;
  Ratio rate;
};
} // namespace

/// Ends `piece` before the first counter at which it is wrong.
IndexPiece PieceFinder::extend(IndexPiece piece) const {
  IntegerSystem wrong = known;
  wrong.assumeWithin(counter, piece.counters);
  wrong.assumeOutside(counter * piece.slope + piece.offset -
                          index * piece.divisor,
                      {0, piece.divisor - 1});
  if (Interval misses = wrong.rangeOf(counter, piece.counters);
      !misses.isEmpty())
    piece.counters.max = misses.min - 1;
  return piece;
}

std::optional<IndexPiece> PieceFinder::firstOf(Interval rest) const {
  IntegerSystem start = known;
  start.assumeWithin(counter, {rest.min, rest.min});
  Interval value = start.rangeOf(index, {});
  if (!value.isConstant())
    return std::nullopt;
  IndexPiece longest = extend({rest, 0, value.min, 1});
  for (int64_t slope : {rate.finer, -rate.finer})
    for (int64_t remainder : llvm::seq(rate.coarser)) {
      if (longest.counters == rest)
        return longest;
      IndexPiece piece = extend(
          {rest, slope, value.min * rate.coarser + remainder - slope * rest.min,
           rate.coarser});
      if (piece.counters.size() > longest.counters.size())
        longest = piece;
    }
  if (longest.counters.isEmpty())
    return std::nullopt;
  return longest;
}

/// The counters at which `piece` lies in `lines`.
static Interval countersWithin(const IndexPiece &piece, Interval lines) {
  if (piece.slope == 0)
    return lines.contains({piece.offset, piece.offset}) ? piece.counters
                                                        : Interval::empty();
  int64_t low = lines.min * piece.divisor - piece.offset;
  int64_t high = (lines.max + 1) * piece.divisor - 1 - piece.offset;
  if (piece.slope < 0)
    std::swap(low, high);
  return piece.counters.intersect({llvm::divideCeilSigned(low, piece.slope),
                                   llvm::divideFloorSigned(high, piece.slope)});
}

SmallVector<IndexPiece> stencil::piecesOf(Value index, Value counter,
                                          Interval range, Interval lines,
                                          Ratio rate) {
  if (!range.isBounded() || lines.isEmpty() || !rate.isNested() ||
      rate.coarser > kLargestDivisor)
    return {};
  PieceFinder finder(index, counter, rate);
  SmallVector<IndexPiece> pieces;
  for (size_t count = 0; !range.isEmpty(); ++count) {
    std::optional<IndexPiece> piece =
        count < kMostPieces ? finder.firstOf(range) : std::nullopt;
    if (!piece)
      return {};
    range.min = piece->counters.max + 1;
    piece->counters = countersWithin(*piece, lines);
    if (!piece->counters.isEmpty())
      pieces.push_back(*piece);
  }
  return pieces;
}
