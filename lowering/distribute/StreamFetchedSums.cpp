// Sums over fetched columns that are quicker formed on their way.
#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/View.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/WeightedSum.h"
#include "lowering/model/ColumnCosts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_STREAMFETCHEDSUMSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;
using csl_stencil::PrefetchOp;

/// Shorter columns are all latency, and have exchanges of their own.
constexpr int64_t kShortestColumn = 16;

namespace {
struct FetchedTerm {
  Neighbour neighbour;
  /// Where in the fetched column the loop's first trip reads.
  int64_t start;
  Weight weight;
  memref::LoadOp load;
};
using Terms = SmallVector<FetchedTerm>;

/// Terms of one sum that become one stream.
struct RowStream {
  Operation *root;
  scf::ForOp loop;
  /// What each PE adds up from its own row and sends. Their neighbours' y does
  /// not count.
  Terms sent;
  SmallVector<std::pair<Neighbour, Weight>> sources;
  SmallVector<Value> replaced;

  int64_t length() const { return *constantTripCount(loop); }
};

class FetchedSums {
public:
  FetchedSums(PrefetchOp fetch, Chip chip)
      : fetch(fetch), chip(chip),
        column(View::of(fetch.getInput()).collapsed()),
        swaps(csl_stencil::neighboursOf(fetch.getSwaps())) {}
  void run();

private:
  Neighbour neighbourOf(Operation *load) const {
    return swaps[linearFormOf(Access(load).indices()[0]).constant];
  }
  Terms termsOf(Operation *root, scf::ForOp loop);
  bool isReady(Value value, bool onAllPes);
  Value copyAhead(Value value);
  void planCross(const Terms &terms, Operation *root, scf::ForOp loop);
  void planRows(const Terms &terms, Operation *root, scf::ForOp loop);
  SmallVector<Neighbour> stillFetched() const;
  bool pays() const;
  Value buildRowSum(OpBuilder &builder, const RowStream &stream);
  void build(OpBuilder &builder, const RowStream &stream);
  void narrowFetch();

  PrefetchOp fetch;
  Chip chip;
  View column;
  SmallVector<Neighbour> swaps;
  llvm::MapVector<Operation *, std::unique_ptr<WeightedSums>> sums;
  std::vector<RowStream> streams;
  /// For each stream, the load of its sum.
  SmallVector<Value> totals;
  IRMapping copies;
};
} // namespace

Terms FetchedSums::termsOf(Operation *root, scf::ForOp loop) {
  Terms terms;
  Value counter = loop.getInductionVar();
  for (auto [value, weight] : sums[loop]->termsOf(root)) {
    auto load = value ? value.getDefiningOp<memref::LoadOp>() : nullptr;
    if (!load || load.getMemRef() != fetch)
      continue;
    LinearForm place =
        linearFormOf(load.getIndices().back()) - LinearForm::atom(counter);
    // A loop that would leave the column is one that never runs.
    if (place.isConstant() &&
        Interval{0, column.count() - 1}.contains(
            intervalOf(place + LinearForm::atom(counter))))
      terms.push_back(
          {neighbourOf(load),
           place.constant + *getConstantIntValue(loop.getLowerBound()), weight,
           load});
  }
  return terms;
}

/// Whether `value` can be had where the fetch stands, and perhaps whether it is
/// the same on all PEs.
bool FetchedSums::isReady(Value value, bool onAllPes) {
  if (!value)
    return true;
  Operation *op = value.getDefiningOp();
  // Control code is the same on all PEs, and so are its loops' values.
  bool isAhead = DominanceInfo().properlyDominates(value, fetch);
  if (!op || (isAhead && (!onAllPes || isa<csl_stencil::AllReduceOp>(op))))
    return isAhead;
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    if ((onAllPes && (csl_stencil::tileOf(load.getMemRefType()) ||
                      !isa<BlockArgument>(load.getMemRef()))) ||
        !llvm::all_of(load.getIndices(), [&](Value index) {
          return getConstantIntValue(index).has_value();
        }))
      return false;
    Operation *holder = fetch->getBlock()->findAncestorOpInBlock(*op);
    if (!isAhead && (!holder || !isReady(load.getMemRef(), false)))
      return false;
    for (Operation *at = fetch; !isAhead && at != holder->getNextNode();
         at = at->getNextNode())
      if (mayWrite(at, load.getMemRef()))
        return false;
    return true;
  }
  return isa<arith::ArithDialect>(op->getDialect()) && isPure(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isReady(operand, onAllPes);
         });
}

Value FetchedSums::copyAhead(Value value) {
  if (!copies.contains(value) &&
      !DominanceInfo().properlyDominates(value, fetch)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      copyAhead(operand);
    OpBuilder(fetch).clone(*value.getDefiningOp(), copies);
  }
  return copies.lookupOrDefault(value);
}

/// In the multicast each PE applies its own weights, so they may vary by
/// column.
void FetchedSums::planCross(const Terms &terms, Operation *root,
                            scf::ForOp loop) {
  auto fabric =
      fetch->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          csl_stencil::kFabricAttr);
  if (terms.size() != 4 || swaps.size() != 4 ||
      *llvm::min_element(fabric.asArrayRef()) <= 2)
    return;
  RowStream stream{root, loop, {{Neighbour{}, terms[0].start}}};
  for (FetchedTerm term : terms) {
    if (std::abs(term.neighbour[0]) + std::abs(term.neighbour[1]) != 1 ||
        llvm::is_contained(llvm::make_first_range(stream.sources),
                           term.neighbour) ||
        term.start != terms[0].start || !isReady(term.weight.symbol, false))
      return;
    stream.sources.emplace_back(term.neighbour, term.weight);
    stream.replaced.push_back(term.load);
  }
  streams.push_back(stream);
}

/// The number by which the weights of `row` exceed those of `other`, if any.
static std::optional<double> ratioOf(const Terms &row, const Terms &other) {
  double ratio = row[0].weight.factor / other[0].weight.factor;
  bool matches = llvm::equal(row, other, [&](const auto &a, const auto &b) {
    return a.neighbour[0] == b.neighbour[0] && a.start == b.start &&
           a.weight.symbol == b.weight.symbol &&
           a.weight.factor == ratio * b.weight.factor;
  });
  return matches ? std::optional(ratio) : std::nullopt;
}

/// A corner is relayed along x and then along y. So the PE at which it turns
/// can add up its whole row, and send that sum alone.
void FetchedSums::planRows(const Terms &terms, Operation *root,
                           scf::ForOp loop) {
  std::map<int64_t, Terms> rows;
  for (const FetchedTerm &term : terms)
    if (term.neighbour[1] && isReady(term.weight.symbol, true))
      rows[term.neighbour[1]].push_back(term);
  size_t first = streams.size();
  for (auto &[y, row] : rows) {
    if (std::abs(y) > csl_stencil::kLongestArm ||
        llvm::none_of(row, [](const auto &term) { return term.neighbour[0]; }))
      continue;
    llvm::sort(row, [](const FetchedTerm &a, const FetchedTerm &b) {
      return std::pair(a.neighbour, a.start) < std::pair(b.neighbour, b.start);
    });
    auto stream = std::find_if(
        streams.begin() + ptrdiff_t(first), streams.end(),
        [&](const RowStream &other) { return ratioOf(row, other.sent); });
    if (stream == streams.end())
      stream = streams.insert(stream, {root, loop, row});
    stream->sources.emplace_back(
        Neighbour{0, y}, Weight{ratioOf(row, stream->sent).value_or(1)});
    for (FetchedTerm &term : row)
      stream->replaced.push_back(term.load);
  }
}

SmallVector<Neighbour> FetchedSums::stillFetched() const {
  SmallVector<Neighbour> wanted;
  DenseMap<Value, unsigned> replaced;
  for (const RowStream &stream : streams) {
    for (const FetchedTerm &term : stream.sent)
      if (term.neighbour[0])
        wanted.push_back({term.neighbour[0], 0});
    for (Value load : stream.replaced)
      ++replaced[load];
  }
  for (Operation *load : fetch->getUsers())
    if (replaced.lookup(load->getResult(0)) < load->getResult(0).getNumUses())
      wanted.push_back(neighbourOf(load));
  return csl_stencil::withRelays(wanted);
}

bool FetchedSums::pays() const {
  SmallVector<Neighbour> kept = stillFetched();
  auto size = double(column.count());
  double gain = model::cyclesToFetchColumns(swaps, size, chip) -
                model::cyclesToFetchColumns(kept, size, chip);
  for (const RowStream &stream : streams) {
    auto length = double(stream.length());
    gain += double(std::ssize(stream.replaced) - std::ssize(stream.sent)) *
                model::cyclesToAddColumn(length, chip) -
            model::cyclesToStreamColumns(
                llvm::to_vector(llvm::make_first_range(stream.sources)), length,
                chip);
  }
  // The sums may take no more memory than the columns did.
  return gain > 0 && kept.size() + streams.size() < swaps.size();
}

Value FetchedSums::buildRowSum(OpBuilder &outer, const RowStream &stream) {
  Location loc = stream.root->getLoc();
  auto index = [&](OpBuilder &builder, const LinearForm &form) {
    return form.build(builder, loc);
  };
  Value sum = memref::AllocOp::create(
      outer, withName(loc, nameIn(fetch.getLoc()) + "_row"),
      MemRefType::get({stream.length()}, outer.getF32Type()));
  Value zero = index(outer, 0), end = index(outer, stream.length());
  auto loop = scf::ForOp::create(outer, scf::ForOp(stream.loop).getLoc(), zero,
                                 end, index(outer, 1));
  loop->setAttr(attr::kParallel, outer.getUnitAttr());

  OpBuilder builder = OpBuilder::atBlockBegin(loop.getBody());
  SmallVector<int64_t> strides = View::of(column.base).strides;
  SmallVector<WeightedTerm> terms;
  for (auto [neighbour, start, weight, load] : stream.sent) {
    LinearForm place = LinearForm::atom(loop.getInductionVar()) + start;
    SmallVector<Value> indices;
    if (neighbour[0]) {
      indices.resize(load.getIndices().size(), zero);
      indices.front() =
          index(builder,
                llvm::find(swaps, Neighbour{neighbour[0], 0}) - swaps.begin());
      indices.back() = index(builder, place);
    } else {
      // Axes of one element share their stride with the axis before them.
      auto along = llvm::find(strides, column.strides[0]) - strides.begin();
      for (auto [axis, first] :
           llvm::enumerate(delinearize(column.offset.constant, strides)))
        indices.push_back(
            index(builder, place * (ptrdiff_t(axis) == along) + first));
    }
    Value value = memref::LoadOp::create(
        builder, loc, neighbour[0] ? fetch.getResult() : column.base, indices);
    terms.push_back(
        {value,
         {weight.factor, weight.symbol ? copyAhead(weight.symbol) : Value()}});
  }
  auto store = memref::StoreOp::create(builder, loc, terms[0].value, sum,
                                       loop.getInductionVar());
  store.getValueMutable().set(WeightedSums(loop).build(store, terms));
  return sum;
}

void FetchedSums::build(OpBuilder &builder, const RowStream &stream) {
  scf::ForOp loop = stream.loop;
  Location loc =
      withName(stream.root->getLoc(), nameIn(fetch.getLoc()) + "_star");
  Value field = stream.sent[0].load
                    ? buildRowSum(builder, stream)
                    : column.slice(0, stream.sent[0].start, stream.length())
                          .build(builder, fetch.getLoc());
  Value sum = memref::AllocOp::create(
      builder, loc, MemRefType::get({stream.length()}, builder.getF32Type()));
  SmallVector<Value> weights;
  for (Weight weight : llvm::make_second_range(stream.sources))
    weights.push_back(copyAhead(sums[loop]->valueOf(weight, loc)));
  csl_stencil::StreamOp::create(
      builder, loc, field, sum, weights, nullptr,
      csl_stencil::swapsOf(
          builder.getContext(),
          llvm::to_vector(llvm::make_first_range(stream.sources))));
  OpBuilder here(stream.root);
  LinearForm place = LinearForm::atom(loop.getInductionVar()) -
                     linearFormOf(loop.getLowerBound());
  totals.push_back(
      memref::LoadOp::create(here, loc, sum, place.build(here, loc)));
}

void FetchedSums::narrowFetch() {
  SmallVector<Neighbour> kept;
  for (Operation *load : llvm::to_vector(fetch->getUsers()))
    if (load->use_empty())
      load->erase();
    else
      kept.push_back(neighbourOf(load));
  if (kept.empty())
    return fetch.erase();
  kept = csl_stencil::withRelays(kept);
  for (Operation *load : fetch->getUsers()) {
    OpBuilder builder(load);
    Access(load).setIndex(
        0, LinearForm(llvm::find(kept, neighbourOf(load)) - kept.begin())
               .build(builder, load->getLoc()));
  }
  auto type = cast<MemRefType>(fetch.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[0] = std::ssize(kept);
  fetch.getResult().setType(type.clone(shape));
  fetch.setSwapsAttr(csl_stencil::swapsOf(fetch.getContext(), kept));
}

void FetchedSums::run() {
  ShapedType type = fetch.getType();
  if (fetch->hasAttr(attr::kPitch) || fetch->hasAttr(attr::kEvenReceivers) ||
      !type.getElementType().isF32() || type.getRank() < 2 ||
      type.getShape().back() != column.count() || column.rank() != 1 ||
      !llvm::isInt<8>(column.strides[0]) || !column.offset.isConstant() ||
      !llvm::all_of(fetch->getUsers(), [](Operation *user) {
        return isa<memref::LoadOp>(user) &&
               linearFormOf(Access(user).indices()[0]).isConstant();
      }))
    return;
  for (Operation *load : fetch->getUsers())
    if (auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
        loop && loop->hasAttr(attr::kParallel) && !sums.contains(loop) &&
        isOneInteger(loop.getStep()) &&
        getConstantIntValue(loop.getLowerBound()) &&
        constantTripCount(loop) >= kShortestColumn)
      sums[loop] = std::make_unique<WeightedSums>(loop);
  for (auto &[op, own] : sums) {
    auto loop = cast<scf::ForOp>(op);
    for (Operation *root : own->rootsIn(*loop.getBody())) {
      Terms terms = termsOf(root, loop);
      planCross(terms, root, loop);
      planRows(terms, root, loop);
    }
  }
  if (streams.empty() || !pays())
    return;

  OpBuilder builder(fetch->getNextNode());
  for (const RowStream &stream : streams)
    build(builder, stream);
  // Backwards, since a later sum may have an earlier one among its terms.
  for (size_t end = streams.size(); end > 0;) {
    const RowStream &last = streams[end - 1];
    WeightedSums &own = *sums[last.loop];
    SmallVector<WeightedTerm> terms = own.termsOf(last.root);
    for (; end > 0 && streams[end - 1].root == last.root; --end) {
      llvm::erase_if(terms, [&](const WeightedTerm &term) {
        return llvm::is_contained(streams[end - 1].replaced, term.value);
      });
      terms.insert(terms.begin(), {totals[end - 1], {}});
    }
    own.replace(last.root, terms);
  }
  narrowFetch();
}

namespace {
struct StreamFetchedSums
    : stencil::impl::StreamFetchedSumsPassBase<StreamFetchedSums> {
  using StreamFetchedSumsPassBase::StreamFetchedSumsPassBase;

  void runOnOperation() override {
    SmallVector<PrefetchOp> fetches;
    getOperation().walk([&](PrefetchOp fetch) {
      if (isa<MemRefType>(fetch.getInput().getType()))
        fetches.push_back(fetch);
    });
    for (PrefetchOp fetch : fetches)
      FetchedSums(fetch, chip).run();
  }
};
} // namespace
