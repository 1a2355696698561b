// Vectors and the fabric can add floats and take their maximum, in an order of
// their own. So a reduction of pairs takes two rounds. The first finds a scale:
// the sum of the magnitudes, or the greatest high word. In the second, a sum is
// cut into digits at that scale, whose sums are exact in any order; a maximum
// compares what each term has beyond that high word.
#include "lowering/emulate/PairReductions.h"

#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/Updates.h"
#include "lowering/emulate/NanWatch.h"
#include "lowering/emulate/PairBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace stencil;

/// Fewer terms are quicker one by one. More are taken an inner loop at a time.
constexpr int64_t kFewestTerms = 32, kMostTermsOfNest = 512;

namespace {
/// The rounds of one reduction of `count` terms.
class Rounds {
public:
  Rounds(Combiner source, int64_t count)
      : source(source),
        digitBits(24 - int(llvm::Log2_64_Ceil(std::max<int64_t>(count, 4)))) {}

  /// That of the floats, in both rounds.
  Combiner combiner() const {
    return isSum() ? Combiner::Add : Combiner::MaxFloat;
  }
  unsigned pieceCount() const {
    // The bits that a sum is guaranteed to keep. It usually keeps several more.
    constexpr unsigned kSureBits = 45;
    return isSum() ? llvm::divideCeil(kSureBits, digitBits) : 1;
  }

  /// A minimum is the negated maximum of the negations.
  FloatPair oriented(PairBuilder &builder, const FloatPair &x) const {
    return source == Combiner::MinFloat ? builder.negate(x) : x;
  }
  FloatPair termOf(PairBuilder &builder, Value value) const {
    return oriented(builder, builder.split(value));
  }
  Value sizeOf(PairBuilder &builder, const FloatPair &term) const {
    return isSum() ? math::AbsFOp::create(builder, term.high) : term.high;
  }
  void setScale(PairBuilder &builder, Value value);
  SmallVector<Value> piecesOf(PairBuilder &builder, FloatPair term) const;
  FloatPair resultOf(PairBuilder &builder, ValueRange totals) const;

  bool isSum() const { return source == Combiner::Add; }

private:
  Combiner source;
  int digitBits;
  Value scale;
  /// Adding one of these rounds a float to a multiple of a digit's unit.
  SmallVector<Value> shifters;
};
} // namespace

void Rounds::setScale(PairBuilder &builder, Value value) {
  scale = value;
  if (!isSum())
    return;
  Value bits = arith::BitcastOp::create(builder, builder.getI32Type(), scale);
  bits = arith::AndIOp::create(
      builder, bits, arith::ConstantIntOp::create(builder, 0x7f800000, 32));
  Value power = arith::BitcastOp::create(builder, builder.getF32Type(), bits);
  // A shifter is 6 times a power of two. Adding any term leaves it between 4
  // and 8 times that power, so its exponent does not change.
  for (int place = 0; place < int(pieceCount()) - 1; ++place)
    shifters.push_back(builder.times(
        power, builder.number(std::ldexp(6.0F, -place * digitBits))));
}

SmallVector<Value> Rounds::piecesOf(PairBuilder &builder,
                                    FloatPair term) const {
  if (!isSum())
    return {builder.plus(builder.minus(term.high, scale), term.low)};
  SmallVector<Value> pieces;
  for (Value shifter : shifters) {
    pieces.push_back(builder.minus(builder.plus(term.high, shifter), shifter));
    term =
        builder.orderedSum(builder.minus(term.high, pieces.back()), term.low);
  }
  pieces.push_back(term.high);
  return pieces;
}

FloatPair Rounds::resultOf(PairBuilder &builder, ValueRange totals) const {
  if (!isSum())
    return oriented(builder, builder.select(builder.isFinite(scale),
                                            {scale, totals[0]}, {scale}));
  FloatPair result;
  for (Value total : totals)
    result = builder.sum(result, {total});
  return result;
}

namespace {
/// Where one update's terms lie in the buffers.
struct TermSlots {
  LinearForm index;
  int64_t count = 1;
  /// Whether every one of those places gets a term.
  bool isFull = true;
  unsigned depth = 0;
};
} // namespace

static std::optional<TermSlots> slotsOf(const Update &update, scf::ForOp root) {
  TermSlots slots{.isFull = update.conditions.empty()};
  for (Operation *op = update.site; op != root;) {
    op = op->getParentOp();
    if (isa<scf::IfOp>(op)) {
      slots.isFull = false;
      continue;
    }
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !loop->hasAttr(attr::kParallel))
      return std::nullopt;
    LinearForm first = linearFormOf(loop.getLowerBound());
    int64_t span = intervalOf(linearFormOf(loop.getUpperBound()) - first).max;
    if (span <= 0 || span > INT16_MAX || slots.count > INT16_MAX)
      return std::nullopt;
    slots.index +=
        (LinearForm::atom(loop.getInductionVar()) - first) * slots.count;
    slots.count *= span;
    slots.isFull &= constantTripCount(loop) == span;
    ++slots.depth;
  }
  return slots;
}

/// A parallel loop over `count` places that carries `starts`.
static ValueRange
forEachPlace(PairBuilder &builder, int64_t count, ValueRange starts,
             function_ref<SmallVector<Value>(Value, ValueRange)> body) {
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value end = arith::ConstantIndexOp::create(builder, count);
  auto loop = scf::ForOp::create(
      builder, zero, end, one, starts,
      [&](OpBuilder &, Location, Value place, ValueRange carried) {
        scf::YieldOp::create(builder, body(place, carried));
      });
  loop->setAttr(attr::kParallel, builder.getUnitAttr());
  return loop.getResults();
}

namespace {
/// The buffers that hold a loop's terms.
class TermBuffers {
public:
  TermBuffers(PairBuilder &builder, int64_t count)
      : builder(builder), count(count), highs(allocate("terms_high")),
        lows(allocate("terms_low")) {}

  void store(const FloatPair &term, Value place) {
    memref::StoreOp::create(builder, builder.orZero(term.high), highs, place);
    memref::StoreOp::create(builder, builder.orZero(term.low), lows, place);
  }
  /// Combines the `width` floats that `piecesOf` gives for each term.
  ValueRange fold(Combiner combiner, unsigned width,
                  function_ref<SmallVector<Value>(const FloatPair &)> piecesOf);

private:
  Value allocate(StringRef name) {
    return memref::AllocOp::create(
        builder, withName(builder.getLoc(), name),
        MemRefType::get({count}, builder.getF32Type()));
  }

  PairBuilder &builder;
  int64_t count;
  Value highs, lows;
};
} // namespace

ValueRange TermBuffers::fold(
    Combiner combiner, unsigned width,
    function_ref<SmallVector<Value>(const FloatPair &)> piecesOf) {
  Location loc = builder.getLoc();
  SmallVector<Value> starts(
      width, buildIdentity(builder, loc, combiner, builder.getF32Type()));
  return forEachPlace(builder, count, starts, [&](Value at, ValueRange totals) {
    SmallVector<Value> pieces =
        piecesOf({memref::LoadOp::create(builder, highs, at),
                  memref::LoadOp::create(builder, lows, at)});
    for (auto [piece, total] : llvm::zip_equal(pieces, totals))
      piece = buildCombination(builder, loc, combiner, total, piece);
    return pieces;
  });
}

void stencil::reduceAfter(scf::ForOp loop, unsigned number, int64_t room) {
  std::optional<UpdateChain> chain = updatesOf(loop, number);
  if (!chain || !chain->combiner() ||
      chain->updates.front().nanRule != NanRule::Ignore)
    return;
  SmallVector<TermSlots> places;
  int64_t count = 0;
  unsigned depth = 0;
  for (const Update &update : chain->updates) {
    std::optional<TermSlots> slots = slotsOf(update, loop);
    if (!slots || !update.value.getType().isF64())
      return;
    slots->index += count;
    count += slots->count;
    depth = std::max(depth, slots->depth);
    places.push_back(*slots);
  }
  if (count < kFewestTerms || (depth > 1 && count > kMostTermsOfNest) ||
      count * int64_t(sizeof(double)) > room)
    return;

  Rounds rounds(*chain->combiner(), count);
  Location loc = chain->updates.front().site->getLoc();
  PairBuilder builder(loc, loop);
  TermBuffers terms(builder, count);
  FloatPair nothing{
      buildIdentity(builder, loc, rounds.combiner(), builder.getF32Type())};
  Value unused = arith::ConstantOp::create(builder, builder.getF64FloatAttr(0));
  if (!llvm::all_of(places, std::mem_fn(&TermSlots::isFull)))
    forEachPlace(builder, count, {}, [&](Value place, ValueRange) {
      terms.store(nothing, place);
      return SmallVector<Value>();
    });
  for (auto [update, slots] : llvm::zip_equal(chain->updates, places)) {
    builder.setInsertionPoint(update.site);
    FloatPair term = rounds.termOf(builder, update.value);
    if (update.isSubtracted)
      term = builder.negate(term);
    for (auto [condition, truth] : update.conditions)
      term = truth ? builder.select(condition, term, nothing)
                   : builder.select(condition, nothing, term);
    terms.store(term, slots.index.build(builder, loc));
  }

  builder.setInsertionPointAfter(loop);
  Value scale = terms.fold(rounds.combiner(), 1, [&](const FloatPair &term) {
    return SmallVector<Value>{rounds.sizeOf(builder, term)};
  })[0];
  rounds.setScale(builder, scale);
  ValueRange totals = terms.fold(
      rounds.combiner(), rounds.pieceCount(),
      [&](const FloatPair &term) { return rounds.piecesOf(builder, term); });
  FloatPair own = rounds.resultOf(builder, totals);
  loop.getResult(number).replaceAllUsesWith(
      buildCombination(builder, loc, *chain->combiner(),
                       loop.getInitArgs()[number], builder.join(own)));
  // The old updates now lead nowhere, but their operands are still watched.
  for (Value carrier : chain->carriers)
    carrier.replaceAllUsesWith(unused);
}

void stencil::reduceAcrossPes(csl_stencil::AllReduceOp op, int64_t pes) {
  if (llvm::none_of(op.getResultTypes(), llvm::IsaPred<Float64Type>))
    return;
  PairBuilder builder(op.getLoc(), op);
  SmallVector<Value> values;
  SmallVector<Attribute> combiners;
  auto add = [&](Value value, Combiner combiner) {
    values.push_back(value);
    combiners.push_back(builder.getAttr<CombinerAttr>(combiner));
  };
  auto reduce = [&] {
    SmallVector<Value> own = std::exchange(values, {});
    return csl_stencil::AllReduceOp::create(
               builder, ValueRange(own).getTypes(), own,
               builder.getArrayAttr(std::exchange(combiners, {})))
        .getResults();
  };

  struct Double {
    OpResult result;
    Rounds rounds;
    FloatPair term;
  };
  SmallVector<Double> doubles;
  for (OpResult result : op->getOpResults()) {
    unsigned number = result.getResultNumber();
    Value value = op.getValues()[number];
    Combiner combiner =
        cast<CombinerAttr>(op.getCombiners()[number]).getValue();
    if (!value.getType().isF64()) {
      add(value, combiner);
      continue;
    }
    Rounds rounds(combiner, pes);
    doubles.push_back({result, rounds, rounds.termOf(builder, value)});
    FloatPair &term = doubles.back().term;
    // The all-reduce's maximum must not be given a NaN. NanWatch reports this
    // one.
    if (!rounds.isSum())
      term =
          builder.select(builder.compare(arith::CmpFPredicate::ORD, term, term),
                         term, builder.constant(-INFINITY));
    add(rounds.sizeOf(builder, term), rounds.combiner());
  }
  ValueRange first = reduce();

  for (auto &[result, rounds, term] : doubles) {
    Value scale = first[result.getResultNumber()];
    rounds.setScale(builder, scale);
    for (Value piece : rounds.piecesOf(builder, term)) {
      if (!rounds.isSum())
        piece = builder.select(builder.isFinite(scale), {piece}, {}).high;
      add(piece, rounds.combiner());
    }
  }
  ValueRange second = reduce();

  for (auto &[result, rounds, term] : doubles) {
    FloatPair total =
        rounds.resultOf(builder, second.take_front(rounds.pieceCount()));
    second = second.drop_front(rounds.pieceCount());
    if (rounds.isSum())
      RequireOp::create(builder, builder.isFinite(total.high), kNanFault);
    result.replaceAllUsesWith(builder.toExact(total));
  }
  for (auto [result, total] : llvm::zip_equal(op.getResults(), first))
    if (!result.getType().isF64())
      result.replaceAllUsesWith(total);
  op.erase();
}
