#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/lower/Identifiers.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/ValueWords.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace stencil {
#define GEN_PASS_DEF_NAMEVALUESPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

/// An expression of more ops gets a name rather than joining its user's.
constexpr unsigned kLargestExpression = 5;

static bool isExtreme(Operation *op) {
  const CombinerRule *rule = ruleOf(op);
  return rule && rule->keeps != Keeps::Neither;
}

/// An `if` expression in a subscript is reported to crash cslc.
static bool isPrintedWithIf(Operation *op) {
  return isa<arith::SelectOp>(op) || isExtreme(op) ||
         (isa<CastOpInterface>(op) && op->getOperand(0).getType().isInteger(1));
}

/// Whether the text of an expression has the operand `use` more than once.
static bool isRepeated(OpOperand &use) {
  using enum arith::CmpFPredicate;
  Operation *op = use.getOwner();
  if (auto dsd = dyn_cast<csl::DsdOp>(op))
    return !dsd.isMem1d() && &use != &dsd.getOffsetMutable();
  auto test = dyn_cast<arith::CmpFOp>(op);
  return isExtreme(op) || (test && llvm::is_contained({ONE, ORD, UEQ, UNO},
                                                      test.getPredicate()));
}

/// Whether `op` may leave an operand unevaluated.
static bool isLazy(Operation *op) {
  return isa<arith::SelectOp>(op) || (isa<arith::AndIOp, arith::OrIOp>(op) &&
                                      op->getResult(0).getType().isInteger(1));
}

/// Whether `op` can be written where its value is used.
static bool canJoinUser(Operation *op) {
  if (!op->hasOneUse() || isa<csl::DsdOp, csl::ClipOp>(op) ||
      isPrintedWithIf(op))
    return false;
  Operation *user = *op->user_begin();
  if (user->getBlock() != op->getBlock() || isRepeated(*op->use_begin()))
    return false;
  for (Operation *at = op->getNextNode(); at != user; at = at->getNextNode())
    if (!isExpression(at))
      return false;
  return true;
}

/// The variable of the source that `op` gives the value of. The ops that one
/// was expanded into share its location, and only the last has its value.
static StringRef variableOf(Operation *op) {
  StringRef name = nameIn(op->getLoc());
  return llvm::any_of(op->getUsers(),
                      [&](Operation *user) {
                        return user->getLoc() == op->getLoc() &&
                               !isa<scf::YieldOp>(user) &&
                               (isExpression(user) ||
                                op->getResult(0).getType().isIndex());
                      })
             ? ""
             : name;
}

/// Whether `op` reads or sets a variable, whose name is enough.
static bool isAssignedAtOnce(Operation *op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  return (load && load.getIndices().empty()) ||
         isa<scf::YieldOp>(*op->user_begin());
}

namespace {
class Namer {
public:
  explicit Namer(VisibleNames &visible) : visible(visible) {}
  void nameFunction(func::FuncOp function);

private:
  /// The copy of each constant DSD that is visible under each name.
  using Copies = std::map<std::pair<Operation *, StringRef>, Value>;

  void nameBlock(Block &block, Copies copies);
  void nameDescriptorsOf(Operation *user, Copies &copies);
  void nameExpression(Operation *op);
  void nameControl(Operation *op, const Copies &copies);
  void nameSwappedValues(scf::ForOp loop);
  bool reads(Value expression, Value variable) const;
  bool mayBeSkipped(Operation *op) const;

  static void record(Operation *op, ArrayRef<std::string> names) {
    op->setAttr(csl::kNamesAttr, Builder(op).getStrArrayAttr(
                                     llvm::to_vector_of<StringRef>(names)));
  }

  VisibleNames &visible;
  /// The number of ops in each expression that is written in its user's.
  DenseMap<Value, unsigned> joined;
};
} // namespace

static bool isConstantDescriptor(Operation *op) {
  if (isa_and_nonnull<csl::DsrOp>(op))
    return op->getNumOperands() == 0;
  auto dsd = dyn_cast_or_null<csl::DsdOp>(op);
  return dsd && llvm::all_of(op->getOperands().drop_front(), csl::isComptime);
}

static StringRef nameAt(OpOperand &use) {
  auto names = use.getOwner()->getAttrOfType<ArrayAttr>(kOperandNamesAttr);
  if (names && use.getOperandNumber() < names.size())
    if (auto name = dyn_cast<StringAttr>(names[use.getOperandNumber()]))
      return name;
  return "elements";
}

/// A constant DSD is free, so it is made again where it is first used, and for
/// each thing that it stands for.
void Namer::nameDescriptorsOf(Operation *user, Copies &copies) {
  for (OpOperand &use : user->getOpOperands()) {
    Operation *dsd = use.get().getDefiningOp();
    if (!isConstantDescriptor(dsd))
      continue;
    Value &copy = copies[{dsd, nameAt(use)}];
    if (!copy) {
      copy = OpBuilder(user).clone(*dsd)->getResult(0);
      record(copy.getDefiningOp(), visible.claim(nameAt(use)));
    }
    use.set(copy);
  }
}

bool Namer::mayBeSkipped(Operation *op) const {
  for (unsigned depth = 0; depth < kLargestExpression && canJoinUser(op);
       ++depth) {
    op = *op->user_begin();
    if (!isExpression(op))
      return false;
    if (isLazy(op))
      return true;
  }
  return false;
}

void Namer::nameExpression(Operation *op) {
  Value value = op->getResult(0);
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op))
    return;
  if (isa<csl::DsdOp>(op)) {
    auto names = llvm::map_range(value.getUses(), nameAt);
    return record(op, visible.claim(!names.empty() && llvm::all_equal(names)
                                        ? *names.begin()
                                        : "elements"));
  }
  unsigned size = 1;
  for (Value operand : op->getOperands())
    size += joined.lookup(operand);
  StringRef variable = variableOf(op);
  // A name must not make the PE compute what it could have skipped.
  if (canJoinUser(op) && size <= kLargestExpression &&
      (variable.empty() || isAssignedAtOnce(op) || mayBeSkipped(op)))
    joined[value] = size;
  else
    record(op, visible.claim(variable.empty() ? wordFor(op) : variable.str()));
}

bool Namer::reads(Value expression, Value variable) const {
  return expression == variable ||
         (joined.contains(expression) &&
          llvm::any_of(
              expression.getDefiningOp()->getOperands(),
              [&](Value operand) { return reads(operand, variable); }));
}

/// A loop's variables are assigned one after another, so a value that reads an
/// earlier one needs a copy.
void Namer::nameSwappedValues(scf::ForOp loop) {
  SmallVector<std::string> copies;
  SmallVector<Value> changed;
  for (auto [variable, value] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    bool isLost = llvm::any_of(
        changed, [&, value = value](Value old) { return reads(value, old); });
    copies.push_back(
        isLost ? visible.claim(("new_" + nameOfVariable(variable)).str()) : "");
    if (value != variable)
      changed.push_back(variable);
  }
  record(loop.getBody()->getTerminator(), copies);
}

/// The variables of a loop or a branch are declared ahead of it. A result of a
/// loop is the variable that its last region argument of that number is.
void Namer::nameControl(Operation *op, const Copies &copies) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto claimAll = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return visible.claim(nameOfVariable(value));
    });
  };
  SmallVector<std::string> before, names;
  if (auto repeat = dyn_cast<scf::WhileOp>(op))
    before = claimAll(repeat.getBeforeArguments());
  SmallVector<std::string> results =
      claimAll(loop ? ValueRange(loop.getRegionIterArgs()) : op->getResults());
  VisibleNames::Block inside(visible);
  names = results;
  names.append(before);
  if (loop)
    names.push_back(visible.claim(nameOfCounter(loop)));
  if (isa<LoopLikeOpInterface>(op))
    names.append(results);
  record(op, names);

  // Both regions of a while loop are printed as one block.
  for (Region &region : op->getRegions()) {
    std::optional<VisibleNames::Block> arm;
    if (!isa<LoopLikeOpInterface>(op))
      arm.emplace(visible);
    for (Block &block : region)
      nameBlock(block, copies);
  }
  if (loop)
    nameSwappedValues(loop);
}

void Namer::nameBlock(Block &block, Copies copies) {
  SmallVector<Operation *> replaced;
  for (Operation &op : block) {
    op.removeAttr(csl::kNamesAttr);
    nameDescriptorsOf(&op, copies);
    if (isConstantDescriptor(&op))
      replaced.push_back(&op);
    else if (isExpression(&op))
      nameExpression(&op);
    else if (isa<RegionBranchOpInterface>(op))
      nameControl(&op, copies);
  }
  for (Operation *op : replaced)
    op->erase();
}

void Namer::nameFunction(func::FuncOp function) {
  VisibleNames::Block inside(visible);
  record(function,
         llvm::map_to_vector(function.getArguments(), [&](Value value) {
           return visible.claim(nameOfVariable(value));
         }));
  for (Block &block : function.getBody())
    nameBlock(block, {});
}

namespace {
struct NameValues : stencil::impl::NameValuesPassBase<NameValues> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    VisibleNames visible;
    visible.claim(csl::kEntry);
    // All at once, since a new name may be another symbol's old one.
    DenseMap<Attribute, FlatSymbolRefAttr> renamed;
    for (auto symbol : module.getOps<SymbolOpInterface>()) {
      if (symbol.getName() == csl::kEntry)
        continue;
      // An array is exported through a pointer.
      auto name = FlatSymbolRefAttr::get(
          &getContext(), visible.claim(symbol.getName(), "_ptr"));
      renamed[FlatSymbolRefAttr::get(symbol.getNameAttr())] = name;
      symbol.setName(name.getAttr());
    }
    module.walk([&](Operation *op) {
      for (NamedAttribute attribute : op->getAttrDictionary())
        if (FlatSymbolRefAttr name = renamed.lookup(attribute.getValue()))
          op->setAttr(attribute.getName(), name);
    });
    for (auto function : module.getOps<func::FuncOp>())
      Namer(visible).nameFunction(function);
  }
};
} // namespace
