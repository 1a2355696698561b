#include "lowering/analysis/Slices.h"

#include "dialects/stencil/Formulas.h"
#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stencil;

/// The values that decide which of its sources a value of `op` takes.
static SmallVector<Value> controlsOf(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  if (isa<scf::IfOp, arith::SelectOp>(op))
    return {op->getOperand(0)};
  return {};
}

static SmallVector<Value> inputsOf(Value value, Through reach) {
  Operation *op = value.getDefiningOp();
  if (scf::ForOp loop = loopOfCounter(value)) {
    if (reach != Through::Sums)
      return controlsOf(loop);
    // Leave out a start such as `max(0, c - t)`, of a window that grows: it
    // soon stops moving.
    SmallVector<Value> start = atomsOf(linearFormOf(loop.getLowerBound()));
    llvm::erase_if(start, [](Value atom) {
      return isa_and_nonnull<arith::MaxSIOp, arith::MaxUIOp>(
          atom.getDefiningOp());
    });
    return start;
  }
  if (SmallVector<Value> sources(sourcesOf(value)); !sources.empty()) {
    if (reach != Through::Sums)
      sources.append(
          controlsOf(op ? op : value.getParentBlock()->getParentOp()));
    return sources;
  }
  if (!op)
    return {};
  if (reach == Through::Everything)
    return op->getOperands();
  if (isa<memref::LoadOp>(op) ||
      (reach == Through::Sums && isa<arith::CmpIOp, arith::CmpFOp>(op)))
    return {};
  if (isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(op) &&
      !value.getType().isInteger(1))
    return op->getOperands().take_back(reach == Through::Sums ? 0 : 1);
  return op->getOperands();
}

SetVector<Value> stencil::sliceOf(ValueRange values, Through reach) {
  SetVector<Value> slice(values.begin(), values.end());
  for (size_t next = 0; next < slice.size(); ++next)
    slice.insert_range(inputsOf(slice[next], reach));
  return slice;
}

SmallVector<scf::ForOp> stencil::countersOf(ValueRange values, Through reach) {
  SmallVector<scf::ForOp> loops;
  for (Value value : sliceOf(values, reach))
    if (scf::ForOp loop = loopOfCounter(value))
      loops.push_back(loop);
  return loops;
}

static BlockArgument asKernelArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp())
             ? argument
             : nullptr;
}

static bool canBeBound(Value value) {
  BlockArgument argument = asKernelArgument(value);
  return argument && value.getType().isIntOrIndex() &&
         !cast<func::FuncOp>(argument.getOwner()->getParentOp())
              .getArgAttr(argument.getArgNumber(), attr::kFormula);
}

SmallVector<BlockArgument> stencil::argumentsOf(ValueRange values,
                                                Through reach) {
  SmallVector<BlockArgument> arguments;
  for (Value value : sliceOf(values, reach))
    if (canBeBound(value))
      arguments.push_back(asKernelArgument(value));
  llvm::sort(arguments, [](BlockArgument left, BlockArgument right) {
    return left.getArgNumber() < right.getArgNumber();
  });
  return arguments;
}

bool stencil::testsOnlyData(Value condition, DenseSet<Value> &seen) {
  SmallVector<Value> pending{condition};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!seen.insert(value).second ||
        isa_and_nonnull<memref::LoadOp, arith::CmpFOp>(op))
      continue;
    if (!op)
      return false;
    pending.append(inputsOf(value, Through::Everything));
  }
  return true;
}

bool stencil::formsAddress(Value value, Operation *scope) {
  SmallVector<Value> indices;
  for (Access access : accessesIn(scope))
    llvm::append_range(indices, access.indices());
  return sliceOf(indices, Through::Sums).contains(value);
}

bool stencil::isHoistable(Value value, Operation *op, ValueRange known) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next) {
    if (!isDefinedIn(needed[next], op) ||
        llvm::is_contained(known, needed[next]))
      continue;
    Operation *definition = needed[next].getDefiningOp();
    if (!definition || definition->getNumRegions() || !isPure(definition))
      return false;
    needed.insert_range(definition->getOperands());
  }
  return true;
}

Value stencil::hoist(OpBuilder &builder, Value value, Operation *op,
                     IRMapping &mapping) {
  if (!mapping.contains(value) && isDefinedIn(value, op)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      hoist(builder, operand, op, mapping);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookupOrDefault(value);
}

Value stencil::hoist(OpBuilder &builder, Value value, Operation *op) {
  IRMapping mapping;
  return hoist(builder, value, op, mapping);
}

Value stencil::substitute(OpBuilder &builder, Value value, IRMapping &mapping) {
  if (Value known = mapping.lookupOrNull(value))
    return known;
  Operation *op = value.getDefiningOp();
  bool changes = false;
  if (op && !op->getNumRegions() && isMemoryEffectFree(op) &&
      !isa<FloatType>(value.getType()))
    for (Value operand : op->getOperands())
      changes |= substitute(builder, operand, mapping) != operand;
  if (changes)
    builder.clone(*op, mapping);
  else
    mapping.map(value, value);
  return mapping.lookup(value);
}

SmallVector<Value> stencil::atomsOf(const LinearForm &form) {
  return llvm::map_to_vector(
      form.terms, [](const LinearForm::Term &term) { return term.atom; });
}

SmallVector<Value> stencil::conjunctsOf(Value condition) {
  SetVector<Value> parts;
  parts.insert(condition);
  SmallVector<Value> conjuncts;
  for (size_t next = 0; next < parts.size(); ++next) {
    if (auto both = parts[next].getDefiningOp<arith::AndIOp>()) {
      parts.insert_range(both.getOperands());
      continue;
    }
    conjuncts.push_back(parts[next]);
    // The right side of `&&` stays in its branch if it reads memory.
    if (auto branch = parts[next].getDefiningOp<scf::IfOp>();
        branch && constantOf(sourcesOf(parts[next])[1]) == 0)
      parts.insert(branch.getCondition());
  }
  return conjuncts;
}

SmallVector<DeclaredAxis> stencil::declaredAxesOf(Value address) {
  SmallVector<DeclaredAxis> axes;
  DenseSet<Value> seen;
  auto visit = [&](auto &visit, Value value, int64_t stride, bool isDirect) {
    Operation *op = value.getDefiningOp();
    // One subscript may serve two axes of equal extent.
    if (auto subscript = dyn_cast_or_null<SubscriptOp>(op)) {
      axes.push_back({subscript, stride, isDirect});
      return;
    }
    if (!seen.insert(value).second)
      return;
    if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
      for (Value operand : op->getOperands())
        visit(visit, operand, stride, isDirect);
    } else if (auto product = dyn_cast_or_null<arith::MulIOp>(op)) {
      int64_t factor = constantOf(product.getRhs()).value_or(0), scaled = 0;
      if (factor > 0 && !llvm::MulOverflow(stride, factor, scaled))
        visit(visit, product.getLhs(), scaled, isDirect);
    } else {
      for (Value source : sourcesOf(value))
        visit(visit, source, stride, false);
    }
  };
  visit(visit, address, 1, true);
  return axes;
}

bool stencil::hasConstantSubscriptsInBounds(Value address) {
  return llvm::all_of(declaredAxesOf(address), [](DeclaredAxis axis) {
    int64_t index = constantOf(axis.subscript.getIndex()).value_or(-1);
    return index >= 0 &&
           index < constantOf(axis.subscript.getExtent()).value_or(0);
  });
}

std::optional<int64_t> stencil::constantOf(Value value) {
  LinearForm form = linearFormOf(value);
  return form.isConstant() ? std::optional(form.constant) : std::nullopt;
}

static StringAttr nameOfRoot(Value root) {
  if (BlockArgument argument = asKernelArgument(root))
    return cast<func::FuncOp>(argument.getOwner()->getParentOp())
        .getArgAttrOfType<StringAttr>(argument.getArgNumber(), attr::kName);
  Operation *op = root.getDefiningOp();
  if (!op)
    return nullptr;
  if (auto name = op->getAttrOfType<StringAttr>(attr::kName))
    return name;
  auto table = dyn_cast<memref::GetGlobalOp>(op);
  return table ? table.getNameAttr().getAttr() : nullptr;
}

std::string stencil::nameOf(Value value) {
  SmallVector<std::string> names;
  for (Value root : rootsOf(value))
    if (StringAttr name = nameOfRoot(root))
      names.push_back("'" + name.str() + "'");
  return names.empty() ? "an unnamed variable" : llvm::join(names, " or ");
}
