#include "dialects/csl/library/Rounds.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"

namespace stencil {
#define GEN_PASS_DEF_LOWERBUNDLESUMSPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl::library;
using csl::Builtin;
using csl_stencil::Neighbour;

namespace {
/// The terms on one side of a point. A line is the columns of the tile that lie
/// at one place along `dim`; lines are counted in the way that data travels.
struct Arm {
  csl::Heading heading;
  /// By the distance less one. All but the last may be null.
  SmallVector<Value> weights;

  unsigned dim() const { return heading / 2; }
  int64_t radius() const { return std::ssize(weights); }
};

struct LineTerm {
  int64_t line;
  Value weight;
};

class BundleWriter {
public:
  explicit BundleWriter(csl_stencil::StreamBundleOp op)
      : op(op), builder(op), field(View::of(op.getField())),
        sum(View::of(op.getSum())) {}
  void write();

private:
  bool streamColumns();
  void passAlong(const Arm &arm, MutableArrayRef<bool> isSet);
  void passChain(const Arm &arm, int64_t line, bool isSet);
  void start(unsigned dim, ArrayRef<bool> isSet);
  void addOwnTerms(const Arm &arm);
  SmallVector<LineTerm> termsFor(const Arm &arm, int64_t target) const;

  Value build(const View &view, StringRef suffix);
  Value lines(const View &view, const Arm &arm, int64_t first,
              int64_t count = 1);
  Value spareLine(const Arm &arm, int64_t number);

  csl_stencil::StreamBundleOp op;
  LibraryBuilder builder;
  View field, sum;
};
} // namespace

Value BundleWriter::build(const View &view, StringRef suffix) {
  return view.collapsed().build(
      builder, withName(op.getLoc(), nameIn(op.getLoc()) + suffix));
}

Value BundleWriter::lines(const View &view, const Arm &arm, int64_t first,
                          int64_t count) {
  if (arm.heading % 2)
    first = view.size(arm.dim()) - first - count;
  return build(view.slice(arm.dim(), first, count),
               &view == &sum ? "_star" : "_line");
}

Value BundleWriter::spareLine(const Arm &arm, int64_t number) {
  return build(View::of(op.getSpare())
                   .at(0, number)
                   .slice(0, 0, sum.size(1 - arm.dim()))
                   .slice(1, 0, sum.size(2)),
               "_partial");
}

/// Where the tile is one column thick, each column has a stream of its own.
bool BundleWriter::streamColumns() {
  SmallVector<Neighbour> across;
  SmallVector<Value> weights;
  for (auto [offset, weight] : llvm::zip_equal(
           csl_stencil::neighboursOf(op.getSwaps()), op.getWeights()))
    if (sum.size(csl_stencil::lastHopOf(offset)) == 1) {
      across.push_back(offset);
      weights.push_back(weight);
    }
  for (int64_t x = 0; x < sum.size(0) && !across.empty(); ++x)
    for (int64_t y = 0; y < sum.size(1); ++y) {
      Value column = build(field.at(0, x).at(0, y), "");
      csl_stencil::StreamOp::create(
          builder, column, build(sum.at(0, x).at(0, y), "_star"), weights,
          op.getCentre(), csl_stencil::swapsOf(op.getContext(), across));
    }
  return !across.empty();
}

/// This PE's part of the sum for the line that lies `target` past its tile.
SmallVector<LineTerm> BundleWriter::termsFor(const Arm &arm,
                                             int64_t target) const {
  int64_t size = sum.size(arm.dim());
  SmallVector<LineTerm> terms;
  for (int64_t line = 0; line < size; ++line)
    if (int64_t distance = size + target - line;
        distance <= arm.radius() && arm.weights[distance - 1])
      terms.push_back({line, arm.weights[distance - 1]});
  return terms;
}

/// The partial sum for `line` starts on the farthest PE that has a term of it,
/// and each PE on the way adds its own. All PEs take each step of that at once.
void BundleWriter::passChain(const Arm &arm, int64_t line, bool isSet) {
  int64_t size = sum.size(arm.dim()), count = sum.count() / size, spare = 0;
  int64_t target = line + (arm.radius() - 1 - line) / size * size;
  SmallVector<LineTerm> terms = termsFor(arm, target);
  for (Value partial; target >= 0; target -= size) {
    // The last term is added as the sum leaves.
    for (; terms.size() > 1; terms.pop_back()) {
      Value own = lines(field, arm, terms.back().line);
      Value weight = terms.back().weight;
      if (partial) {
        csl::BuiltinOp::create(builder, Builtin::fmacs,
                               ValueRange{partial, partial, own, weight});
        continue;
      }
      partial = spareLine(arm, spare);
      csl::BuiltinOp::create(builder, Builtin::fmuls,
                             ValueRange{partial, own, weight});
    }
    Value last = terms.empty() ? nullptr : lines(field, arm, terms[0].line);
    Value weight = terms.empty() ? nullptr : terms[0].weight;
    auto post = [&](Posters posters) {
      if (last)
        builder.call(kPostTerm, {{"heading", arm.heading},
                                 {"posters", posters},
                                 {"has_partial", bool(partial)},
                                 {"count", count},
                                 {"weight", weight},
                                 {"partial", partial ? partial : last},
                                 {"field", last}});
      else
        builder.call(kPost, {{"heading", arm.heading},
                             {"posters", posters},
                             {"bits", 32},
                             {"count", count},
                             {"from", partial}});
    };

    // And the first as it arrives.
    bool isHome = target < size;
    Value into = isHome ? lines(sum, arm, line) : spareLine(arm, spare ^= 1);
    terms = isHome ? SmallVector<LineTerm>() : termsFor(arm, target - size);
    if (isHome && !isSet && op.getCentre())
      terms.push_back({line, op.getCentre()});
    post(BlackSquares);
    if (terms.empty() && !(isHome && isSet)) {
      builder.call(kTake, {{"heading", arm.heading},
                           {"bits", 32},
                           {"count", count},
                           {"into", into}});
    } else {
      bool isScaled = !terms.empty();
      LineTerm first = isScaled ? terms.pop_back_val() : LineTerm{};
      Value other = isScaled ? lines(field, arm, first.line) : into;
      builder.call(kTakeOnto,
                   {{"heading", arm.heading},
                    {"is_scaled", isScaled},
                    {"count", count},
                    {"weight", isScaled ? first.weight : builder.f32(1)},
                    {"into", into},
                    {"other", other}});
    }
    post(WhiteSquares);
    partial = into;
  }
}

void BundleWriter::passAlong(const Arm &arm, MutableArrayRef<bool> isSet) {
  int64_t size = std::ssize(isSet);
  for (int64_t line = 0; line < std::min(size, arm.radius()); ++line)
    passChain(
        arm, line,
        std::exchange(isSet[arm.heading % 2 ? size - 1 - line : line], true));
}

/// Begins the sums that no message has begun, which lie in the middle.
void BundleWriter::start(unsigned dim, ArrayRef<bool> isSet) {
  int64_t first = llvm::find(isSet, false) - isSet.begin();
  int64_t count = llvm::count(isSet, false);
  if (count == 0)
    return;
  Value middle = build(sum.slice(dim, first, count), "_star");
  if (op.getCentre())
    csl::BuiltinOp::create(builder, Builtin::fmuls,
                           ValueRange{middle,
                                      build(field.slice(dim, first, count), ""),
                                      op.getCentre()});
  else
    csl::BuiltinOp::create(builder, Builtin::fmovs,
                           ValueRange{middle, builder.f32(-0.0f)});
}

void BundleWriter::addOwnTerms(const Arm &arm) {
  int64_t size = sum.size(arm.dim());
  for (int64_t distance = 1; distance <= std::min(arm.radius(), size - 1);
       ++distance)
    if (Value weight = arm.weights[distance - 1]) {
      Value targets = lines(sum, arm, distance, size - distance);
      csl::BuiltinOp::create(builder, Builtin::fmacs,
                             ValueRange{targets, targets,
                                        lines(field, arm, 0, size - distance),
                                        weight});
    }
}

void BundleWriter::write() {
  std::array<Arm, 4> arms{
      {{csl::East}, {csl::West}, {csl::South}, {csl::North}}};
  for (auto [offset, weight] : llvm::zip_equal(
           csl_stencil::neighboursOf(op.getSwaps()), op.getWeights())) {
    SmallVector<Value> &weights = arms[headingFrom(offset)].weights;
    size_t distance = std::abs(offset[0] + offset[1]);
    weights.resize(std::max(weights.size(), distance));
    weights[distance - 1] = weight;
  }
  bool isStarted = streamColumns();
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    ArrayRef<Arm> both = ArrayRef(arms).slice(2 * dim, 2);
    if (sum.size(dim) == 1 || both[0].radius() + both[1].radius() == 0)
      continue;
    SmallVector<bool> isSet(sum.size(dim), std::exchange(isStarted, true));
    for (const Arm &arm : both)
      passAlong(arm, isSet);
    start(dim, isSet);
    for (const Arm &arm : both)
      addOwnTerms(arm);
  }
}

namespace {
struct LowerBundleSums
    : stencil::impl::LowerBundleSumsPassBase<LowerBundleSums> {
  void runOnOperation() override {
    getOperation().walk([](csl_stencil::StreamBundleOp op) {
      BundleWriter(op).write();
      op.erase();
    });
  }
};
} // namespace
