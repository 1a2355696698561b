#include "lowering/lower/ValueWords.h"

#include "dialects/csl/Csl.h"
#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/SourceNames.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stencil;

bool stencil::isExpression(Operation *op) {
  return op->getNumResults() == 1 && !isa<RegionBranchOpInterface>(op);
}

static std::string nameOfClip(csl::ClipOp clip) {
  StringRef axis = clip.getDim() ? "rows" : "columns";
  return llvm::formatv("{0}_before_{1}", axis, clip.getCoordinate());
}

/// A PE has points of a sweep if more lie before its end than before its start.
static std::string describeCondition(Operation *op) {
  using enum arith::CmpIPredicate;
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (!test || (test.getPredicate() != slt && test.getPredicate() != sgt))
    return "holds";
  auto start = test.getLhs().getDefiningOp<csl::ClipOp>();
  auto end = test.getRhs().getDefiningOp<csl::ClipOp>();
  if (test.getPredicate() == sgt)
    std::swap(start, end);
  if (!start && !end)
    return "holds";
  std::string name =
      (start ? start : end).getDim() ? "has_rows" : "has_columns";
  if (start)
    name += llvm::formatv("_from_{0}", start.getCoordinate());
  if (end)
    name += llvm::formatv("_before_{0}", end.getCoordinate());
  return name;
}

static std::string describeIndex(Operation *op) {
  for (OpOperand &use : op->getUses())
    if (auto dsd = dyn_cast<csl::DsdOp>(use.getOwner());
        dsd && &use != &dsd.getOffsetMutable())
      return "count";
  // An address has the location of the access that it was made for.
  StringRef element = nameIn(op->getLoc());
  return element.empty() ? "index" : (element + "_index").str();
}

std::string stencil::wordFor(Operation *op) {
  using namespace arith;
  Type type = op->getResult(0).getType();
  if (auto clip = dyn_cast<csl::ClipOp>(op))
    return nameOfClip(clip);
  if (auto own = dyn_cast<csl::CoordinateOp>(op))
    return own.getDim() ? "pe_y" : "pe_x";
  if (auto call = dyn_cast<csl::CallOp>(op))
    return call.getCallee().split('.').second.str();
  if (type.isInteger(1))
    return describeCondition(op);
  if (type.isIndex())
    return describeIndex(op);
  if (const CombinerRule *rule = ruleOf(op);
      rule && rule->keeps != Keeps::Neither)
    return rule->noun.str();
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<AddFOp, AddIOp>([](auto) { return "sum"; })
      .Case<SubFOp, SubIOp>([](auto) { return "difference"; })
      .Case<MulFOp, MulIOp>([](auto) { return "product"; })
      .Case<DivFOp, DivSIOp, DivUIOp>([](auto) { return "quotient"; })
      .Case<AndIOp, OrIOp, XOrIOp, ShLIOp, ShRUIOp, ShRSIOp>(
          [](auto) { return "bits"; })
      .Case([](SelectOp) { return "chosen"; })
      .Case([](memref::LoadOp) { return "element"; })
      .Default(op->getName().getDialectNamespace() == "math"
                   ? op->getName().stripDialect()
                   : "value")
      .str();
}

/// The first name of the source's among what flows into `value`.
static StringRef carriedNameOf(Value value, DenseSet<Value> &seen) {
  if (!seen.insert(value).second)
    return "";
  Operation *owner = value.getDefiningOp();
  if (owner && isExpression(owner))
    return nameIn(owner->getLoc());
  // Pointers yield each other, so each has been given its own name.
  StringRef own = nameIn(value.getLoc());
  if (!own.empty() &&
      (owner ? owner->getNumResults() == 1 : value.getType().isIndex()))
    return own;
  owner = owner ? owner : value.getParentBlock()->getParentOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(owner);
  if (!branch)
    return own;
  RegionBranchInverseSuccessorMapping sources;
  branch.getSuccessorInputOperandMapping(sources);
  // Name a loop's variable after what the loop yields, and failing that after
  // its initial value.
  for (bool yielded : {true, false})
    for (OpOperand *source : sources.lookup(value))
      if ((source->getOwner() != owner) == yielded)
        if (StringRef name = carriedNameOf(source->get(), seen); !name.empty())
          return name;
  return own;
}

StringRef stencil::nameOfVariable(Value value) {
  DenseSet<Value> seen;
  StringRef name = carriedNameOf(value, seen);
  return !name.empty()                  ? name
         : value.getType().isInteger(1) ? "holds"
                                        : "carried";
}

StringRef stencil::nameOfCounter(scf::ForOp loop) {
  for (Location loc : {loop.getLoc(), loop.getInductionVar().getLoc()})
    if (StringRef name = counterNameIn(loc); !name.empty())
      return name;
  for (Operation *user : loop.getInductionVar().getUsers())
    if (isa<CastOpInterface>(user) && !nameIn(user->getLoc()).empty())
      return nameIn(user->getLoc());
  return "counter";
}
