#include "lowering/normalise/HostFormulas.h"

#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/FormulaWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

DenseSet<Value> stencil::invariantsOf(func::FuncOp kernel) {
  DenseSet<Value> invariants;
  for (Value argument : kernel.getArguments())
    if (hasHostType(argument.getType()))
      invariants.insert(argument);
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (hasHostType(result.getType()) &&
          (isa<scf::IfOp>(op) || hasFormula(op)) &&
          llvm::all_of(formulaTermsOf(result),
                       [&](Value term) { return invariants.contains(term); }))
        invariants.insert(result);
  });
  return invariants;
}

/// Whether the runtime does this as it passes any double.
static bool roundsArgument(Operation *op) {
  auto rounding = dyn_cast<arith::TruncFOp>(op);
  return rounding && !rounding.getRoundingmode() &&
         isa<BlockArgument>(rounding.getIn());
}

/// The invariants that take types which the device lacks. Other integer
/// arithmetic stays, so that the analyses see it.
static SetVector<Value> hostValuesOf(func::FuncOp kernel) {
  DenseSet<Value> invariants = invariantsOf(kernel);
  SetVector<Value> values;
  auto isWide = [&](Value term) {
    return term.getType().isF64() ||
           (term.getType().isInteger(64) && values.contains(term));
  };
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (invariants.contains(result) && !isa<arith::ConstantOp>(op) &&
          !roundsArgument(op) &&
          (result.getType().isF64() ||
           llvm::any_of(formulaTermsOf(result), isWide)))
        values.insert(result);
  });
  return values;
}

static Value addArgument(func::FuncOp kernel, Type type, int64_t formula,
                         Location loc) {
  Builder builder(kernel);
  NamedAttrList attributes;
  attributes.set(attr::kName, builder.getStringAttr("from_host"));
  attributes.set(attr::kHostType, builder.getStringAttr(hostTypeOf(type)));
  attributes.set(attr::kFormula, builder.getI64IntegerAttr(formula));
  std::ignore =
      kernel.insertArgument(kernel.getNumArguments(), type,
                            attributes.getDictionary(kernel.getContext()), loc);
  return kernel.getArguments().back();
}

/// Keeps the low half of a 64-bit integer, which only has to fit if the code
/// that uses it runs.
static Value narrowInPlace(Value wide) {
  ImplicitLocOpBuilder builder(wide.getLoc(), wide.getContext());
  builder.setInsertionPointAfterValue(wide);
  Value low = arith::TruncIOp::create(builder, builder.getI32Type(), wide);
  Value again = arith::ExtSIOp::create(builder, wide.getType(), low);
  RequireOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, again, wide),
      "an integer is too large for the device's 32 bits");
  return again;
}

void stencil::computeOnHost(func::FuncOp kernel) {
  SetVector<Value> values = hostValuesOf(kernel);
  auto deviceUsesOf = [&](Value value) {
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      Value next;
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        next = user->getParentOp()->getResult(use.getOperandNumber());
      else if (user->getNumResults() == 1 && user->getNumRegions() == 0)
        next = user->getResult(0);
      if (!values.contains(next))
        uses.push_back(&use);
    }
    return uses;
  };

  FormulaWriter writer(kernel);
  SmallVector<Attribute> checks = entriesOf(kernel, attr::kChecks);
  DenseSet<int64_t> checked;
  Builder builder(kernel);
  auto isLaunchCheck = [](Operation *op) {
    return isa<RequireOp>(op) && isa<func::FuncOp>(op->getParentOp());
  };
  // Nothing is replaced until all the formulas have been read from the ops.
  SmallVector<std::tuple<Value, int64_t, SmallVector<OpOperand *>>> passed;
  auto pass = [&](Value value, SmallVector<OpOperand *> uses) {
    passed.emplace_back(value, writer.formulaOf(value), std::move(uses));
  };
  for (Value value : values) {
    SmallVector<OpOperand *> uses = deviceUsesOf(value);
    if (uses.empty())
      continue;
    if (!value.getType().isInteger(64)) {
      pass(value, std::move(uses));
      continue;
    }
    auto wide = narrowInPlace(value).getDefiningOp<arith::ExtSIOp>();
    Value fits = wide->user_begin()->getResult(0);
    pass(wide.getIn(), {&wide.getInMutable()});
    pass(fits, {&*fits.use_begin()});
    for (OpOperand *use : uses)
      use->set(wide);
  }

  DenseMap<int64_t, Value> arguments;
  for (auto &[value, formula, uses] : passed) {
    Value &argument = arguments[formula];
    for (OpOperand *use : uses) {
      if (Operation *user = use->getOwner(); isLaunchCheck(user)) {
        if (checked.insert(formula).second)
          checks.push_back(builder.getDictionaryAttr(
              {{"formula", builder.getI64IntegerAttr(formula)},
               {"message", cast<RequireOp>(user).getMessageAttr()},
               {"at", LocationAttr(user->getLoc())}}));
        user->erase();
        continue;
      }
      if (!argument)
        argument =
            addArgument(kernel, value.getType(), formula, value.getLoc());
      use->set(argument);
    }
  }
  if (!passed.empty())
    kernel->setAttr(attr::kFormulas, writer.list());
  if (!checks.empty())
    kernel->setAttr(attr::kChecks, builder.getArrayAttr(checks));
}
