#include "lowering/distribute/PointTables.h"

#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Lists.h"
#include "lowering/analysis/FormulaWriter.h"
#include "lowering/analysis/PointLists.h"
#include "lowering/distribute/OwnedAccess.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace stencil;

namespace {
/// Who can compute a value. The later kinds absorb the earlier.
enum class Known { ForAllPoints, ForEachPoint, OnlyOnDevice };

class TableBuilder {
public:
  explicit TableBuilder(BlockArgument table)
      : table(table),
        kernel(cast<func::FuncOp>(table.getOwner()->getParentOp())),
        entry(entryOf(table)), steady(steadyArraysOf(kernel)),
        formulas(kernel) {}

  /// Notes what the host is to pass to `list`.
  void add(scf::ForOp list, bool strict);
  void rewrite();

private:
  Known knownOf(Value value);
  bool isPassed(Value value);
  void gatherFactors(arith::MulFOp product);
  void collect(Block &block);
  void pass(OpOperand &use);
  void load(ArrayRef<OpOperand *> uses, int64_t place);

  BlockArgument table;
  func::FuncOp kernel;
  NamedAttrList entry;
  DenseSet<Value> steady;
  FormulaWriter formulas;
  scf::ForOp loop;
  DenseMap<Value, Known> known;
  DenseSet<Value> onDevice;
  /// The formula of each word of a slot.
  SetVector<int64_t> words;
  /// The uses of each word in each loop.
  llvm::MapVector<std::tuple<Operation *, int64_t, Type>,
                  SmallVector<OpOperand *>>
      uses;
};
} // namespace

Known TableBuilder::knownOf(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Known result = Known::OnlyOnDevice;
  if (hasFormula(value, steady)) {
    result = value.getDefiningOp<LoadOwnedOp>() ? Known::ForEachPoint
                                                : Known::ForAllPoints;
    // The slot stands for the point only as the index of a list's array.
    for (Value term : formulaTermsOf(value))
      result = std::max(result, term == loop.getInductionVar() &&
                                        value.getDefiningOp<memref::LoadOp>()
                                    ? Known::ForEachPoint
                                    : knownOf(term));
  }
  return known[value] = result;
}

bool TableBuilder::isPassed(Value value) {
  Type type = value.getType();
  return knownOf(value) == Known::ForEachPoint &&
         (type.isIndex() || type.getIntOrFloatBitWidth() <= 32);
}

/// Multiplies first the factors that the host knows.
void TableBuilder::gatherFactors(arith::MulFOp product) {
  SmallVector<Value> ahead, late, pending(product->getOperands());
  while (!pending.empty()) {
    Value factor = pending.pop_back_val();
    auto inner = factor.getDefiningOp<arith::MulFOp>();
    if (knownOf(factor) != Known::OnlyOnDevice)
      ahead.push_back(factor);
    else if (inner && loop->isAncestor(inner))
      llvm::append_range(pending, inner->getOperands());
    else
      late.push_back(factor);
  }
  if (ahead.size() < 2)
    return;
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  Value result = ahead.front();
  for (Value factor : llvm::drop_begin(llvm::concat<Value>(ahead, late)))
    result = arith::MulFOp::create(builder, result, factor);
  product.replaceAllUsesWith(result);
}

void TableBuilder::pass(OpOperand &use) {
  Value value = use.get();
  OpOperand *passed = &use;
  // Neighbouring cells share a word.
  if (LinearForm form = value.getType().isIndex() ? linearFormOf(value) : 0;
      !form.isConstant()) {
    ImplicitLocOpBuilder builder(value.getLoc(), use.getOwner());
    int64_t offset = std::exchange(form.constant, 0);
    value = form.build(builder, builder.getLoc());
    auto sum = arith::AddIOp::create(
        builder, value, arith::ConstantIndexOp::create(builder, offset),
        arith::IntegerOverflowFlags::nsw);
    use.set(sum);
    passed = &sum.getLhsMutable();
  }
  int64_t formula = formulas.formulaOf(value);
  words.insert(formula);
  uses[{loop, llvm::find(words, formula) - words.begin(), value.getType()}]
      .push_back(passed);
}

/// Finds where code that must stay on the device uses what the host can pass.
void TableBuilder::collect(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (wouldOpBeTriviallyDead(&op) &&
        llvm::none_of(op.getResults(),
                      [&](Value result) { return onDevice.contains(result); }))
      continue;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        collect(inner);
    for (OpOperand &use : op.getOpOperands())
      if (isPassed(use.get()))
        pass(use);
      else
        onDevice.insert(use.get());
  }
}

void TableBuilder::add(scf::ForOp list, bool strict) {
  loop = list;
  known.clear();
  formulas.setCounters(loop.getInductionVar());
  ArrayRef<int64_t> earlier = cast<DenseI64ArrayAttr>(entry.get("values"));
  loop.walk([&](memref::LoadOp word) {
    if (word.getMemRef() != table)
      return;
    int64_t formula = earlier[linearFormOf(word.getIndices()[0]).constant - 1];
    SmallVector<Value> meant{word};
    // A float's word is its bits.
    if (formulas.isFloat(formula))
      meant =
          llvm::map_to_vector(word->getUsers(), [](Operation *cast) -> Value {
            return cast->getResult(0);
          });
    for (Value value : meant) {
      known[value] = Known::ForEachPoint;
      formulas.define(value, formula);
    }
  });
  SmallVector<arith::MulFOp> products;
  loop.walk([&](arith::MulFOp product) {
    if (!strict && product.getType().isF32() &&
        knownOf(product) == Known::OnlyOnDevice &&
        !llvm::all_of(product->getUsers(), llvm::IsaPred<arith::MulFOp>))
      products.push_back(product);
  });
  for (arith::MulFOp product : products)
    gatherFactors(product);
  for (OwnedAccess access : ownedAccessesIn(loop))
    if (access.isStore() || !isPassed(access.op->getResult(0))) {
      // A later value may come to lie at its address.
      for (Value result : access.op->getResults())
        known.erase(result);
      access.pointAtTile();
    }
  collect(*loop.getBody());
}

/// Reads a word as late as its uses allow, so that a guard may skip that.
void TableBuilder::load(ArrayRef<OpOperand *> uses, int64_t place) {
  Operation *first = uses.front()->getOwner();
  for (OpOperand *use : uses) {
    while (!first->getBlock()->findAncestorOpInBlock(*use->getOwner()))
      first = first->getParentOp();
    if (Operation *other =
            first->getBlock()->findAncestorOpInBlock(*use->getOwner());
        other->isBeforeInBlock(first))
      first = other;
  }
  Value old = uses.front()->get();
  ImplicitLocOpBuilder builder(first->getLoc(), first);
  Value word = loadWord(builder, table, listAround(first).getInductionVar(),
                        place, std::ssize(words), old.getType());
  if (double likelihood = likelihoodOf(old); likelihood < 1)
    word.getDefiningOp()->setAttr(attr::kLikelihood,
                                  builder.getF64FloatAttr(likelihood));
  for (OpOperand *use : uses)
    use->set(word);
}

void TableBuilder::rewrite() {
  for (auto &[word, own] : uses)
    load(own, std::get<int64_t>(word));
  entry.set("values",
            Builder(kernel).getDenseI64ArrayAttr(words.getArrayRef()));
  kernel.setArgAttr(table.getArgNumber(), attr::kListTable,
                    entry.getDictionary(kernel.getContext()));
  formulas.save();
}

void stencil::tabulatePoints(BlockArgument table, ArrayRef<scf::ForOp> loops,
                             bool strict) {
  TableBuilder builder(table);
  for (scf::ForOp loop : loops)
    builder.add(loop, strict);
  builder.rewrite();
}
