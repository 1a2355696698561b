#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/BufferUses.h"
#include "lowering/analysis/Footprint.h"
#include "lowering/distribute/DistributePasses.h"
#include "lowering/distribute/WeightedSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_RESTRICTCOLUMNSPASS
#include "lowering/distribute/DistributePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using csl_stencil::Neighbour;

namespace {
/// A term that reads a finer array.
struct FineTerm {
  Access load;
  Weight weight;
  /// Its indices, with 0 on the distributed axes.
  SmallVector<LinearForm> place;
};
using FineColumn = SmallVector<FineTerm>;

/// One sum in the loop along the columns of a coarse sweep.
class Restriction {
public:
  Restriction(SweepOp sweep, scf::ForOp loop) : sweep(sweep), loop(loop) {}
  void run(WeightedSums &sums, Operation *root);

private:
  bool take(const WeightedTerm &term);
  Value coarsenAhead(unsigned along);

  SweepOp sweep;
  scf::ForOp loop;
  std::map<Neighbour, FineColumn> columns;
};
} // namespace

bool Restriction::take(const WeightedTerm &term) {
  Access load(term.value ? term.value.getDefiningOp() : nullptr);
  if (!load || load->getParentOp() != loop || term.weight.factor == 0 ||
      llvm::is_contained(gridOf(load.type()).getAxes(), kReplicated) ||
      scaleOf(load.type()) == scaleOf(sweep) ||
      isDefinedIn(load.buffer(), sweep) || mayWrite(sweep, load.buffer()) ||
      (!columns.empty() &&
       columns.begin()->second.front().load.buffer() != load.buffer()))
    return false;
  FailureOr<Footprint> read = Footprint::of(load);
  if (failed(read) || !read->offset())
    return false;
  FineTerm fine{load, term.weight};
  for (auto [axis, index] : llvm::enumerate(load.indices())) {
    fine.place.push_back(read->isLocal(axis) ? linearFormOf(index) : 0);
    for (const LinearForm::Term &part : fine.place.back().terms)
      if (part.atom != loop.getInductionVar() && isDefinedIn(part.atom, sweep))
        return false;
  }
  columns[*read->offset()].push_back(std::move(fine));
  return true;
}

/// The weight that makes `column` out of `model`, whose first term counts as 1.
static std::optional<Weight> multipleOf(const FineColumn &model,
                                        const FineColumn &column) {
  const auto *lead = llvm::find_if(column, [&](const FineTerm &term) {
    return term.place == model.front().place;
  });
  if (lead == column.end() || column.size() != model.size())
    return std::nullopt;
  auto matches = [&](const FineTerm &wanted, const FineTerm &term) {
    return term.place == wanted.place &&
           term.weight.symbol == lead->weight.symbol &&
           float(term.weight.factor / lead->weight.factor) ==
               float(wanted.weight.factor / model.front().weight.factor);
  };
  for (const FineTerm &wanted : model)
    if (llvm::count_if(column, std::bind_front(matches, wanted)) != 1)
      return std::nullopt;
  return lead->weight;
}

/// Gives a grid with an element for each trip of the loop, on axis `along`.
Value Restriction::coarsenAhead(unsigned along) {
  const FineColumn &model = columns.begin()->second;
  Access first = model.front().load;
  GridAttr grid = gridOf(first.type());
  Location loc = first->getLoc();
  Interval trips = intervalOf(LinearForm::atom(loop.getInductionVar()));
  SmallVector<int64_t> shape(first.type().getRank(), 1);
  shape[along] = trips.size();
  Extents lower, upper;
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes())) {
    shape[axis] = first.type().getDimSize(axis);
    int64_t ratio = scaleOf(sweep)[dim] / scaleOf(first.type())[dim];
    Interval offsets = Interval::empty();
    for (Neighbour offset : llvm::make_first_range(columns))
      offsets = offsets.hull({offset[dim], offset[dim]});
    lower[dim] = sweep.getLower()[dim] * ratio + offsets.min;
    upper[dim] = (sweep.getUpper()[dim] - 1) * ratio + offsets.max + 1;
  }

  OpBuilder builder(sweep);
  auto copy = memref::AllocOp::create(
      builder, loc,
      MemRefType(MemRefType::Builder(first.type()).setShape(shape)));
  copy->setAttr(attr::kName,
                builder.getStringAttr(bufferNameOf(first.buffer()) + "_short"));
  auto ahead = SweepOp::create(builder, sweep.getLoc(), lower, upper);
  setScale(ahead, scaleOf(first.type()));
  builder.setInsertionPointToStart(ahead.getBody());
  auto column = scf::ForOp::create(builder, loop.getLoc(), loop.getLowerBound(),
                                   loop.getUpperBound(), loop.getStep());
  column->setAttr(attr::kParallel, builder.getUnitAttr());
  builder.setInsertionPointToStart(column.getBody());
  LinearForm counter = LinearForm::atom(column.getInductionVar());
  auto indicesOf = [&](SmallVector<LinearForm> place) {
    for (auto [dim, axis] : llvm::enumerate(grid.getAxes()))
      place[axis] =
          LinearForm::atom(ahead.getCoordinate(dim)) - grid.getOrigin()[dim];
    return llvm::map_to_vector(place, [&](const LinearForm &index) {
      return index.substitute(loop.getInductionVar(), counter)
          .build(builder, loc);
    });
  };

  SmallVector<WeightedTerm> terms;
  for (const FineTerm &term : model)
    terms.push_back(
        {memref::LoadOp::create(builder, term.load->getLoc(), first.buffer(),
                                indicesOf(term.place)),
         {term.weight.factor / model.front().weight.factor}});
  SmallVector<LinearForm> place(shape.size());
  place[along] = counter - trips.min;
  auto store = memref::StoreOp::create(builder, loc, terms.front().value, copy,
                                       indicesOf(place));
  store.getValueMutable().assign(WeightedSums(ahead).build(store, terms));
  return copy;
}

void Restriction::run(WeightedSums &sums, Operation *root) {
  SmallVector<WeightedTerm> terms = sums.termsOf(root);
  llvm::erase_if(terms, [&](const WeightedTerm &term) { return take(term); });
  if (columns.size() < 2 || columns.begin()->second.size() < 2)
    return;
  const FineColumn &model = columns.begin()->second;
  unsigned along =
      llvm::find_if(model.front().place,
                    [&](const LinearForm &index) {
                      return index.coefficientOf(loop.getInductionVar()) != 0;
                    }) -
      model.front().place.begin();
  if (along == model.front().place.size() ||
      llvm::any_of(columns, [&](const auto &entry) {
        return !multipleOf(model, entry.second);
      }))
    return;

  Value copy = coarsenAhead(along);
  LinearForm counter = LinearForm::atom(loop.getInductionVar());
  OpBuilder builder(root);
  for (const FineColumn &column : llvm::make_second_range(columns)) {
    Access load(builder.clone(*column.front().load.operation()));
    OpBuilder before(load.operation());
    load.bufferOperand().set(copy);
    for (int64_t axis : llvm::seq(load.type().getRank()))
      if (!llvm::is_contained(gridOf(load.type()).getAxes(), axis))
        load.setIndex(axis, (axis == along ? counter - intervalOf(counter).min
                                           : LinearForm(0))
                                .build(before, load->getLoc()));
    terms.push_back({load->getResult(0), *multipleOf(model, column)});
  }
  sums.replace(root, terms);
}

namespace {
struct RestrictColumns
    : stencil::impl::RestrictColumnsPassBase<RestrictColumns> {
  void runOnOperation() override {
    auto tile = getOperation()->getAttrOfType<DenseI64ArrayAttr>(attr::kTile);
    if (!tile || tile[0] != 1 || tile[1] != 1)
      return;
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](SweepOp sweep) {
      if (scaleOf(sweep) == kFinest)
        return;
      for (auto loop : sweep.getOps<scf::ForOp>())
        if (std::optional<APInt> trips = loop.getStaticTripCount();
            trips && !trips->isZero() &&
            intervalOf(LinearForm::atom(loop.getInductionVar())).isBounded() &&
            llvm::none_of(loop->getOperands(), [&](Value operand) {
              return operand.getType().isIndex() && isDefinedIn(operand, sweep);
            }))
          loops.push_back(loop);
    });
    for (scf::ForOp loop : loops) {
      auto sweep = cast<SweepOp>(loop->getParentOp());
      WeightedSums sums(sweep);
      for (Operation *root : sums.rootsIn(*loop.getBody()))
        Restriction(sweep, loop).run(sums, root);
    }
  }
};
} // namespace
